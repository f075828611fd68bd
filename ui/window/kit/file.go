package kit

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/dialog"

	"patchbay/platform"
)

// PathRequest says what a file is chosen for.
type PathRequest struct {
	// SaveAs is the name proposed for a new file. It is empty when one is to be opened.
	SaveAs string
}

// OpenFile lets the person choose a file. If they cancel, chosen is not called.
func (e *Env) OpenFile(chosen func(path string)) { e.AskPath(PathRequest{}, chosen) }

// SaveFile lets the person name a file, fills it in the background, and reports
// a failure, which leaves no part of a file. Progress may be nil.
func (e *Env) SaveFile(name string, progress Progress, write func(context.Context, io.Writer) error) {
	e.AskPath(PathRequest{SaveAs: name}, func(path string) {
		Do(e.Tasks, progress, func(ctx context.Context) error {
			removePlaceholder(path)
			return platform.StreamToFile(path, func(w io.Writer) error { return write(ctx, w) })
		}, e.Report)
	})
}

// removePlaceholder takes away the empty file that Fyne's dialog makes, which anyone may read.
func removePlaceholder(path string) {
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		_ = os.Remove(path) // Saving reports what is wrong with the place.
	}
}

// pickedFile is what Fyne's dialogs return: a file that they have already opened.
type pickedFile interface {
	io.Closer
	URI() fyne.URI
}

func (e *Env) showFileDialog(request PathRequest, chosen func(path string)) {
	picked := func(file pickedFile, err error) {
		switch {
		case err != nil:
			e.Report(err)
		case file != nil:
			_ = file.Close() // Nothing was written.
			chosen(filepath.FromSlash(file.URI().Path()))
		}
	}
	picker := dialog.NewFileOpen(func(file fyne.URIReadCloser, err error) { picked(file, err) }, e.Frame)
	if request.SaveAs != "" {
		picker = dialog.NewFileSave(func(file fyne.URIWriteCloser, err error) { picked(file, err) }, e.Frame)
		picker.SetFileName(request.SaveAs)
	}
	picker.SetView(dialog.ListView)
	picker.Show()
	picker.Resize(e.Frame.Canvas().Size().SubtractWidthHeight(4*Margin, 4*Margin))
}
