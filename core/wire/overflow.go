package wire

import "fmt"

// maxOverflow is how far a message past the limit is followed in the hope of its end.
const maxOverflow = 1 << 30

// ErrEndless means that a reader has given up on a message's end, and so on all that follows it.
var ErrEndless = fmt.Errorf("%w, and had not ended after 1 GiB", ErrTooLarge)

// TooLargeError is ErrTooLarge for a line or an event, with what could be learned of it in passing.
type TooLargeError struct{ Outline Outline }

func (e *TooLargeError) Error() string { return ErrTooLarge.Error() }

func (e *TooLargeError) Unwrap() error { return ErrTooLarge }

// overflow is a message past the limit, which is read only to learn whose it is
// and where the next one starts. The zero overflow has been passed.
type overflow struct {
	outliner
	// readOn feeds the outliner the next piece. It returns the bytes that it read, and whether more are to come.
	readOn           func() (size int, more bool)
	size             int
	more, unreported bool
}

// pass gives a *TooLargeError once, as soon as the message has told whose it is or
// has ended. Called again, it reads to the end and returns nil, or else ErrEndless.
func (o *overflow) pass() error {
	for {
		if o.unreported {
			if outline := o.soFar(); !o.more || outline.IsResponse() || outline.IsRequest() {
				o.unreported = false
				return &TooLargeError{Outline: outline}
			}
		}
		switch {
		case !o.more:
			return nil
		case o.size > maxOverflow:
			return ErrEndless
		}
		size, more := o.readOn()
		o.size, o.more = o.size+size, more
	}
}
