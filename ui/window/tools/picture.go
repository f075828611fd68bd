package tools

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"image"
	_ "image/gif" // These are the formats that a result can show.
	_ "image/jpeg"
	_ "image/png"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
)

const (
	// maxPixels is shared by the images of one result, and maxSide fits every graphics card's textures.
	maxPixels = 16 << 20
	maxSide   = 8192
	// An image is shown no larger than this.
	imageWidth, imageHeight = 320, 280
)

// readImage looks at the header first, since a few bytes can claim gigabytes.
func readImage(b block, pixels *int) part {
	data, _ := base64.StdEncoding.DecodeString(b.Data) // What is cut short fails below.
	data = withoutPNGExtras(data)
	header, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || header.Width <= 0 || header.Height <= 0 {
		return part{caption: caption("Image", b.MIMEType, size(b.Data), "only PNG, JPEG and GIF are shown")}
	}
	about := caption("Image", strings.ToUpper(format), fmt.Sprintf("%d × %d", header.Width, header.Height), size(b.Data))
	if max(header.Width, header.Height) > maxSide || header.Width*header.Height > *pixels {
		return part{caption: caption(about, "too large to show")}
	}
	*pixels -= header.Width * header.Height
	picture, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return part{caption: caption(about, "damaged")}
	}
	return part{caption: about, picture: picture}
}

var drawnChunks = []string{"IHDR", "PLTE", "tRNS", "IDAT", "IEND"}

// withoutPNGExtras drops the chunks that nothing is drawn from. Browsers forgive
// a bad checksum there, so real servers send them, but Go does not.
func withoutPNGExtras(data []byte) []byte {
	const signature, framing = "\x89PNG\r\n\x1a\n", 12
	rest, isPNG := bytes.CutPrefix(data, []byte(signature))
	if !isPNG {
		return data
	}
	kept := []byte(signature)
	for len(rest) >= framing {
		end := min(int64(binary.BigEndian.Uint32(rest))+framing, int64(len(rest)))
		if slices.Contains(drawnChunks, string(rest[4:8])) {
			kept = append(kept, rest[:end]...)
		}
		rest = rest[end:]
	}
	return kept
}

func newPicture(picture image.Image) fyne.CanvasObject {
	width, height := float32(picture.Bounds().Dx()), float32(picture.Bounds().Dy())
	scale := min(1, imageWidth/width, imageHeight/height)
	view := canvas.NewImageFromImage(picture)
	view.FillMode = canvas.ImageFillContain
	view.SetMinSize(fyne.NewSize(width*scale, height*scale))
	return view
}
