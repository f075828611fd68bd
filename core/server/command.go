package server

import (
	"regexp"
	"slices"

	"patchbay/core/redact"
)

var commandWord = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)

// shownCommand hides the secrets in a whole command line that was given as command.
func shownCommand(command string) string {
	flag := ""
	return commandWord.ReplaceAllStringFunc(command, func(word string) string {
		found := redact.Locate(flag, word)
		if flag = ""; redact.IsFlag(word) {
			flag = word
		}
		for _, secret := range slices.Backward(found) {
			word = word[:secret.Start] + redact.Mask + word[secret.End:]
		}
		return word
	})
}
