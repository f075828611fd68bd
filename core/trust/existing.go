package trust

import "fmt"

// ExistingToken is Token for a client that must be there already; it returns ErrNoClient otherwise.
func (f *File) ExistingToken(name string) (string, error) {
	doc, err := f.read()
	if err == nil && doc.Clients[name].Token == "" {
		err = fmt.Errorf("%w %q", ErrNoClient, name)
	}
	return doc.Clients[name].Token, err
}
