package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"patchbay/core/api"
)

var errNoAnswer = errors.New("there was no answer, so nothing more was changed")

// isInteractive tells whether a person is there to answer.
func isInteractive(cmd *cobra.Command) bool {
	in, ok := cmd.InOrStdin().(*os.File)
	return ok && term.IsTerminal(int(in.Fd()))
}

// confirm asks a question whose answer is no, unless the person says yes.
func confirm(cmd *cobra.Command, question string) (bool, error) {
	answer, err := readAnswer(cmd, question+" [y/N] ")
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"), err
}

// readAnswer prompts and reads one line. It reads no further, so what is typed ahead is left for the next question.
func readAnswer(cmd *cobra.Command, prompt string) (string, error) {
	const longest = 8 << 10
	fmt.Fprint(cmd.ErrOrStderr(), api.Printable(prompt))
	lines := make(chan string, 1)
	// A read of standard input cannot be interrupted. It ends with the process.
	go func() {
		defer close(lines)
		var line []byte
		for next := make([]byte, 1); len(line) < longest; line = append(line, next[0]) {
			if _, err := io.ReadFull(cmd.InOrStdin(), next); err != nil {
				return
			}
			if next[0] == '\n' {
				lines <- string(line)
				return
			}
		}
	}()
	select {
	case line, ok := <-lines:
		if ok {
			return strings.TrimSpace(line), nil
		}
	case <-cmd.Context().Done():
	}
	remark(cmd, "")
	return "", errNoAnswer
}
