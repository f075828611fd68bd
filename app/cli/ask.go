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

// readAnswer prompts and reads one line.
func readAnswer(cmd *cobra.Command, prompt string) (string, error) {
	fmt.Fprint(cmd.ErrOrStderr(), api.Printable(prompt))
	line, err := unlessInterrupted(cmd.Context(), func() (string, error) { return readLine(cmd.InOrStdin()) })
	if err != nil {
		remark(cmd, "")
		return "", errNoAnswer
	}
	return strings.TrimSpace(line), nil
}

// readLine reads no further than the line's end, so what is typed ahead is left for the next question.
func readLine(input io.Reader) (string, error) {
	const longest = 8 << 10
	var line []byte
	for next := make([]byte, 1); len(line) < longest; line = append(line, next[0]) {
		if _, err := io.ReadFull(input, next); err != nil || next[0] == '\n' {
			return string(line), err
		}
	}
	return "", errNoAnswer
}
