package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
)

// CallFact is one thing to say of a call, under a label.
type CallFact struct{ Label, Text string }

// Facts puts a call in plain words.
func (c Call) Facts() []CallFact {
	kind := map[string]string{"prompts/get": "Prompt", "resources/read": "Resource", OtherMethod: "Method"}[c.Method]
	outcome := c.Outcome.Words()
	if c.Code != 0 {
		outcome += fmt.Sprintf(" (code %d)", c.Code)
	}
	facts := []CallFact{{cmp.Or(kind, "Tool"), c.Tool}, {"Outcome", outcome}}
	if c.Error != "" {
		facts = append(facts, CallFact{"Reason", c.Error})
	}
	if c.Outcome == CallInputRequired {
		facts = append(facts, CallFact{"Next", "The editor gathers the input and calls again."})
	}
	if c.Resumed {
		facts = append(facts, CallFact{"Round", "This brings the input that an earlier call was asked for."})
	}
	return append(append(facts, c.facts()...),
		CallFact{"Client", c.Client}, CallFact{"Server", cmp.Or(c.Callee(), "none")},
		CallFact{"Time", c.Time.Local().Format("2006-01-02 15:04:05.000")}, CallFact{"Took", c.Duration.String()},
		CallFact{"Size", ByteSize(c.RequestBytes) + " sent, " + ByteSize(c.ResponseBytes) + " received"},
	)
}

var decisionWords = map[Decision]string{
	AllowOnce: "allowed once", AllowHour: "allowed for an hour", AllowAlways: "always allowed",
	DenyCall: "denied", Expired: "no answer", Withdrawn: "withdrawn",
}

// Summary puts the verdict in plain words, such as "Ask: allowed once". It is "" under no rules.
func (j Judgement) Summary() string {
	switch {
	case j.Verdict == "":
		return ""
	case j.Verdict == Ask && j.Decision != "":
		return j.Words() + ": " + cmp.Or(decisionWords[j.Decision], string(j.Decision))
	default:
		return j.Words()
	}
}

func (j Judgement) facts() []CallFact {
	if j.Verdict == "" {
		return nil
	}
	return []CallFact{{"Verdict", j.Summary()}, {"Rule", cmp.Or(j.Rule, "none")}, {"Policy", j.PolicyDigest}, {"Correlation id", j.CorrelationID}}
}

// Parts returns those of the arguments and the result that there were, laid out for reading.
func (p Payload) Parts() (parts []CallFact) {
	add := func(label, text string, cut bool) {
		var indented bytes.Buffer
		switch {
		case cut:
			parts = append(parts, CallFact{label + " (cut short)", MarkCut(text, cut)})
		// Deep nesting would grow without bound in the indenting.
		case json.Indent(&indented, []byte(text), "", "  ") == nil && indented.Len() <= 4*MaxPayload:
			parts = append(parts, CallFact{label, indented.String()})
		case text != "":
			parts = append(parts, CallFact{label, text})
		}
	}
	add("Arguments", p.Arguments, p.ArgumentsCut)
	add("Result", p.Result, p.ResultCut)
	return parts
}

// MarkCut ends a payload's text in an ellipsis if it was cut.
func MarkCut(text string, cut bool) string {
	if cut {
		return text + "…"
	}
	return text
}

// DroppedNote says how many calls are missing from the record.
func (a Activity) DroppedNote() string {
	return fmt.Sprintf("Calls served but not recorded, as the disk fell behind: %d.", a.Dropped)
}
