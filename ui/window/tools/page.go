package tools

import (
	"bytes"
	"encoding/json"
	"strings"

	"fyne.io/fyne/v2"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

// toolPage describes one tool, and lets the person try it.
type toolPage struct {
	tool        api.Tool
	toggle      *kit.Toggle
	warning     *kit.Notices
	description *kit.Label
	facts       *kit.Facts
	tester      *tester
	schema      *kit.Code
	tabs        *kit.Tabs
	content     *fyne.Container
}

// The parts of a tool's page.
const (
	tryPart = iota
	inputPart
	outputPart
)

func newToolPage(tester *tester, tool api.Tool, request func(on bool)) *toolPage {
	p := &toolPage{
		toggle: kit.NewToggle(request), warning: kit.NewNotices(), description: kit.NewParagraph("").Selectable(),
		facts: kit.NewFacts(), tester: tester, schema: kit.NewCode(tester.env.Tasks, ""),
	}
	parts := []string{"Try it", "Input schema"}
	if tool.OutputSchema != nil {
		parts = append(parts, "Output schema")
	}
	p.tabs = kit.NewTabs(func(int) { p.update(p.tool) }, parts...)
	p.content = kit.Column(12, p.warning, p.description, p.facts, p.tabs, p.tester.content, p.schema)
	p.update(tool)
	return p
}

func (p *toolPage) update(tool api.Tool) {
	p.tool = tool
	p.toggle.Set(tool.Enabled)
	if tool.Warning == "" {
		p.warning.Set()
	} else {
		p.warning.Set(kit.Notice{Tone: kit.ToneWarning, Title: "Some editors reject this tool", Detail: tool.Warning})
	}
	p.description.SetText(strings.TrimSpace(tool.Description))
	kit.SetVisible(p.description, p.description.Text() != "")
	p.facts.Set(
		kit.Fact{Name: "Name in editors", Value: tool.ExposedName},
		kit.Fact{Name: "Cost", Value: "About " + kit.Count(tool.Tokens, "token") + ", at 4 bytes a token"},
		kit.Fact{Name: "Server's hints", Value: hints(tool.Annotations)},
	)
	p.tester.update(tool)
	kit.SetVisible(p.tester.content, p.tabs.Chosen() == tryPart)
	p.schema.SetText(indented(map[int]json.RawMessage{inputPart: tool.InputSchema, outputPart: tool.OutputSchema}[p.tabs.Chosen()]))
	p.content.Refresh()
}

func hints(annotations json.RawMessage) string {
	var said struct{ ReadOnlyHint, DestructiveHint, IdempotentHint, OpenWorldHint bool }
	_ = json.Unmarshal(annotations, &said) // What cannot be read is not said.
	var words []string
	for _, hint := range []struct {
		given bool
		words string
	}{
		{said.ReadOnlyHint, "only reads"},
		{said.DestructiveHint && !said.ReadOnlyHint, "may destroy data"},
		{said.IdempotentHint, "safe to repeat"},
		{said.OpenWorldHint, "reaches outside"},
	} {
		if hint.given {
			words = append(words, hint.words)
		}
	}
	return kit.Sentence(strings.Join(words, ", "))
}

// maxIndented bounds JSON that is laid out, since deep nesting multiplies its size.
const maxIndented = 64 << 10

// indented keeps the order of keys and the digits of numbers. What is not JSON stays as it is.
func indented(text []byte) string {
	var out bytes.Buffer
	if len(text) > maxIndented || json.Indent(&out, text, "", "  ") != nil {
		return string(text)
	}
	return out.String()
}
