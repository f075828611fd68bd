package tray

import (
	"strings"
	"unicode/utf8"

	"patchbay/core/api"
	"patchbay/platform"
)

// A menu is as wide as its widest label, so text is kept to these many characters.
const (
	maxName    = 28
	maxSummary = 40
	maxLine    = 60
	// maxDetail is for a notification, and maxProblemLines bounds a problem in the menu.
	maxDetail       = 160
	maxProblemLines = 4
)

func shortName(name string) string { return shortenMiddle(api.PrintableLine(name), maxName) }

func serverLabel(server api.Server) string {
	name := shortName(server.Name)
	if server.MemberOf != "" {
		name += " (in " + shortName(server.MemberOf) + ")"
	}
	return name + " — " + shorten(api.PrintableLine(server.Summary()), maxSummary)
}

func shorten(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return strings.TrimSpace(string(runes[:limit-1])) + "…"
	}
	return text
}

// shortenMiddle keeps both ends, since long names tend to differ in their last word.
func shortenMiddle(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		tail := limit / 3
		return shorten(text, limit-tail) + string(runes[len(runes)-tail:])
	}
	return text
}

// wrap breaks text into menu lines, and cuts what does not fit in the last.
func wrap(text string) []string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		last := len(lines) - 1
		if last >= 0 && (len(lines) == maxProblemLines || utf8.RuneCountInString(lines[last]+word) < maxLine) {
			lines[last] = shorten(lines[last]+" "+word, maxLine)
		} else {
			lines = append(lines, shorten(word, maxLine))
		}
	}
	return lines
}

// literal doubles the character that would mark an accelerator in this kind of menu.
func literal(kind platform.TrayKind, label string) string {
	switch kind {
	case platform.TrayStatusNotifier:
		return strings.ReplaceAll(label, "_", "__")
	case platform.TrayNotificationArea:
		return strings.ReplaceAll(label, "&", "&&")
	default:
		return label
	}
}
