// Package workload is what the benchmark's server offers and its driver expects.
package workload

import "strings"

const (
	// Tools is how many tools the server lists, in one page, unless it is told another number.
	Tools = 500
	// Description marks each of them, whatever a gateway does to its name.
	Description = "A tool of the benchmark's server, with a description of about the usual length."

	// EchoTool answers with its argument "text".
	EchoTool = "echo"
	// BlobTool answers with Blob, as many times over as its argument "mib" says, or once.
	BlobTool = "blob"
)

// Blob returns 1 MiB of text in lines of 64 bytes, so that its JSON has escapes
// as a real file's would.
func Blob() string {
	const line = "The quick brown fox jumps over the lazy dog, 0123456789 times..\n"
	return strings.Repeat(line, 1<<20/len(line))
}

// EscapedBlob returns what stands between the quotes of Blob in JSON.
func EscapedBlob() string { return strings.ReplaceAll(Blob(), "\n", `\n`) }
