package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestLineReaderGoesOnAfterALinePastTheLimit(t *testing.T) {
	const limit = 3 * readBufferSize
	padding := strings.Repeat(`\"id\":0,{[`, limit/8)
	atLimit := strings.Repeat("x", limit)
	lines := NewLineReader(strings.NewReader(strings.Join([]string{
		`{"jsonrpc":"2.0","id":1,"result":"` + padding + `"}`,
		`{"result":{"id":9,"text":"` + padding + `"},"jsonrpc":"2.0", "id" : "two" }`,
		atLimit, "", "last",
	}, "\n")), limit)

	for _, id := range []string{`1`, `"two"`} {
		_, err := lines.Next()
		if tooLarge, ok := errors.AsType[*TooLargeError](err); !ok || !tooLarge.Outline.IsResponse() || string(tooLarge.Outline.ID) != id {
			t.Fatalf("got %#v, want the outline of response %s", err, id)
		}
	}
	for _, want := range []string{atLimit, "", "last"} {
		if line, err := lines.Next(); err != nil || string(line) != want {
			t.Fatalf("got %d bytes and %v, want %d", len(line), err, len(want))
		}
	}
	if _, err := lines.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("got %v at the end", err)
	}
}

// exes never ends, and counts what is read of it.
type exes struct{ read int }

var someExes = bytes.Repeat([]byte("x"), readBufferSize)

func (e *exes) Read(p []byte) (int, error) {
	n := copy(p, someExes)
	e.read += n
	return n, nil
}

func TestAnEndlessMessageIsReportedEarlyAndThenGivenUp(t *testing.T) {
	const start, limit = `{"jsonrpc":"2.0","id":7,"result":"`, 100
	var inLine, inEvent exes
	lines := NewLineReader(io.MultiReader(strings.NewReader(start), &inLine), limit)
	events := NewEventReader(io.MultiReader(strings.NewReader("data: "+start), &inEvent), limit)
	for source, next := range map[*exes]func() error{
		&inLine:  func() error { _, err := lines.Next(); return err },
		&inEvent: func() error { _, err := events.Next(); return err },
	} {
		if tooLarge, ok := errors.AsType[*TooLargeError](next()); !ok || !tooLarge.Outline.IsResponse() || source.read > readBufferSize {
			t.Errorf("got %#v after %d bytes", tooLarge, source.read)
		}
		if err := next(); !errors.Is(err, ErrEndless) || source.read > maxOverflow+2*readBufferSize {
			t.Errorf("then got %v after %d bytes", err, source.read)
		}
	}
}

func TestOutlineFindsTheEndOfALongStringInAnyPieces(t *testing.T) {
	for _, end := range []string{``, `\\`, `\"`, `\\\"`, `\"\\\\`, `\n`} {
		text := `{"jsonrpc":"2.0","result":"` + strings.Repeat("x", maxOutlineMember) + end + `","id":7}`
		for cut := maxOutlineMember; cut < len(text); cut++ {
			if got := ReadOutline(io.MultiReader(strings.NewReader(text[:cut]), strings.NewReader(text[cut:]))); got.ID.Int() != 7 {
				t.Errorf("with %s, cut at %d, got %+v", end, cut, got)
			}
		}
	}
}

func TestOutlineTellsDebugOutputFromAResponse(t *testing.T) {
	for text, want := range map[string]bool{
		`{"jsonrpc":"2.0","id":3,"result":{"x":NaN}}`:  true,
		`{"id":3,"result":"a log line"}`:               false,
		`sent {"jsonrpc":"2.0","id":3,"result":{}}`:    false,
		`{"jsonrpc":"2.0","id":3,"method":"m","x":no}`: false,
	} {
		if got := OutlineOf([]byte(text)).IsResponse(); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func readEvents(r io.Reader, limit int) (events []Event, err error) {
	for reader := NewEventReader(r, limit); ; {
		event, err := reader.Next()
		if err != nil {
			return events, err
		}
		events = append(events, event)
	}
}

func TestEventReaderRefusesAnEventPastTheLimit(t *testing.T) {
	for _, stream := range []string{"data: " + strings.Repeat("x", 200), strings.Repeat("data: x\n", 200)} {
		if _, err := readEvents(strings.NewReader(stream), 100); !errors.Is(err, ErrTooLarge) {
			t.Errorf("got %v", err)
		}
	}
}

func TestEventReaderGoesOnAfterAnEventPastTheLimit(t *testing.T) {
	for _, filler := range []string{strings.Repeat("x", 1000), strings.Repeat("\ndata: x", 200)} {
		stream := `data: {"jsonrpc":"2.0","result":"` + filler + "\",\nid: 3\ndata: \"id\":7}\n\ndata: next\n\n"
		for _, r := range []io.Reader{strings.NewReader(stream), iotest.OneByteReader(strings.NewReader(stream))} {
			events := NewEventReader(r, 100)
			_, err := events.Next()
			if tooLarge, ok := errors.AsType[*TooLargeError](err); !ok || !tooLarge.Outline.IsResponse() || tooLarge.Outline.ID.Int() != 7 {
				t.Errorf("got %#v", err)
			}
			if event, err := events.Next(); err != nil || string(event.Data) != "next" || event.ID != "3" {
				t.Errorf("then got %q and %v", event, err)
			}
		}
	}
}

var anyLineEnd = regexp.MustCompile("\r\n|\r|\n")

// referenceEvents is the standard's algorithm over a whole stream at once.
func referenceEvents(stream string) (events []Event) {
	lines := anyLineEnd.Split(strings.TrimPrefix(stream, byteOrderMark), -1)
	var data []string
	var eventType, id string
	for _, line := range lines[:len(lines)-1] {
		name, value, _ := strings.Cut(line, ":")
		value = strings.TrimPrefix(value, " ")
		switch {
		case line == "" && data != nil:
			events = append(events, Event{eventType, id, []byte(strings.Join(data, "\n"))})
			data, eventType = nil, ""
		case line == "" || name == "event":
			eventType = value
		case name == "data":
			data = append(data, value)
		case name == "id" && !strings.Contains(value, "\x00"):
			id = value
		}
	}
	return events
}

// FuzzEventReader compares the reader with the standard however the stream is
// cut up, and checks with encoding/json that any message survives an event.
func FuzzEventReader(f *testing.F) {
	for _, seed := range append([]string{
		"event: a\ndata: 1\ndata:2\n\n", "\ufeffdata\r\rid: 7\r\ndata:  x\r\n\r\ndata: cut", ": note\n\nevent: lost\n\nid: \x00\ndata:\n\n",
	}, seeds...) {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		want := referenceEvents(string(stream))
		for _, r := range []io.Reader{bytes.NewReader(stream), iotest.OneByteReader(bytes.NewReader(stream))} {
			got, err := readEvents(r, MaxMessage)
			same := func(a, b Event) bool { return a.Type == b.Type && a.ID == b.ID && bytes.Equal(a.Data, b.Data) }
			if !errors.Is(err, io.EOF) || !slices.EqualFunc(got, want, same) {
				t.Fatalf("got %q and %v, want %q", got, err, want)
			}
		}

		message, err := ParseClient(bytes.Clone(stream))
		if err != nil {
			return
		}
		var written, sent, received bytes.Buffer
		if err := WriteEvent(&written, "message", message.Frame()); err != nil {
			t.Fatal(err)
		}
		events, _ := readEvents(&written, MaxMessage)
		if len(events) != 1 || json.Compact(&sent, Trim(stream)) != nil || json.Compact(&received, events[0].Data) != nil ||
			sent.String() != received.String() {
			t.Fatalf("sent %q, received %q", stream, events)
		}
	})
}
