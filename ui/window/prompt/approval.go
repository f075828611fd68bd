package prompt

import (
	"context"
	"fmt"
	"strings"
	"time"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

const approvalWidth = 620

// review fills the sheet with a held call. The dialog has no Confirm, so Enter alone decides nothing.
func (s *sheet) review(call api.Approval) {
	choice := func(text string, decision api.Decision) *kit.Button {
		button := kit.NewButton(text, nil, nil)
		button.OnTapped = func() {
			s.send(button, func(ctx context.Context) error { return s.env.Gateway.Decide(ctx, call.ID, decision) })
		}
		return button
	}
	// Deny is the first that Tab reaches.
	buttons := []*kit.Button{
		choice("Deny", api.DenyCall), choice("Allow once", api.AllowOnce).Primary(),
		choice("Allow for an hour", api.AllowHour), choice("Always allow", api.AllowAlways),
	}
	client := call.Client
	if client == api.PersonClient {
		client = "You, from Patchbay"
	}
	arguments := newArguments(s, call)
	body := kit.Column(12,
		kit.Sized(0, 22, kit.Row(kit.Gap, kit.Grow(s.countDown(call.Deadline)), s.queue)),
		kit.NewFacts(fact("Client", client), fact("Server", call.Server), fact("Tool", call.Tool), fact("Rule", api.RuleWords(call.Rule))),
		arguments.content,
		kit.NewParagraph("“For an hour” lets this client call this tool with any arguments. "+
			"“Always” lets every client do so, until you change it in Rules.").Muted().Small())
	s.present(&kit.Dialog{Title: "Allow this call?", Body: body, Others: buttons, DismissText: "Later", Width: approvalWidth},
		s.prompter.putAside, buttons...)
	arguments.turn(0) // Only now, as it refreshes the dialog.
}

// fact keeps a name to one line, where it cannot pass for the next fact.
func fact(name, value string) kit.Fact {
	return kit.Fact{Name: name, Value: strings.ReplaceAll(api.Visible(value), "\n", `\n`)}
}

func (s *sheet) showQueue(others int) {
	text := ""
	if others > 0 {
		text = kit.Number(others) + " more waiting"
	}
	s.queue.Set(text, kit.ToneInfo)
}

func (s *sheet) countDown(deadline time.Time) *kit.Label {
	label := kit.NewLine(timeLeft(deadline)).Muted()
	s.stops = append(s.stops, s.env.Tasks.Start(func(ctx context.Context) {
		for kit.Pause(ctx, time.Second) {
			s.env.Tasks.OnUI(ctx, func() { label.SetText(timeLeft(deadline)) })
		}
	}))
	return label
}

func timeLeft(deadline time.Time) string {
	seconds := max(0, time.Until(deadline)/time.Second)
	return fmt.Sprintf("With no answer, it is denied in %d:%02d.", seconds/60, seconds%60)
}
