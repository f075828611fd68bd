// Package trust keeps the file that says who may use the gateway. A change is
// on disk before it takes effect.
package trust

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gofrs/flock"

	"patchbay/platform"
)

// TokenPrefix starts every client's token.
const TokenPrefix = "pbc_"

const (
	formatVersion = 1
	lockPatience  = 10 * time.Second
	lockPoll      = 10 * time.Millisecond
)

var (
	// ErrNoClient means that the named client has no token.
	ErrNoClient = errors.New("there is no client named")
	// ErrBadName means that a client cannot be called that.
	ErrBadName = errors.New("a client's name is 1 to 64 letters, digits, spaces, dots, dashes or underscores, such as cursor")
)

func isValidName(name string) bool {
	const longest = 64
	foreign := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(" ._-", r)
	}
	return strings.TrimSpace(name) != "" && utf8.RuneCountInString(name) <= longest && !strings.ContainsFunc(name, foreign)
}

// Client is a named token, usually one editor's.
type Client struct{ Name, Token string }

type document struct {
	Version int               `json:"version"`
	Clients map[string]record `json:"clients"`
}

type record struct {
	Token   string    `json:"token"`
	Created time.Time `json:"created"`
}

// File is the trust file, and the clients that it held when last read or written.
type File struct {
	path    string
	mu      sync.Mutex
	clients atomic.Pointer[[]credential]
}

type credential struct {
	client  Client
	token   []byte
	created time.Time
	// visited is in Unix nanoseconds, or 0, and passes from one reading of the file to the next.
	visited *atomic.Int64
}

// Open does not read the file: until Reload, no token is known.
func Open(path string) *File {
	f := &File{path: path}
	f.clients.Store(&[]credential{})
	return f
}

// Identify returns the client whose token this is, in constant time and without the disk.
func (f *File) Identify(token string) (client Client, ok bool) {
	if known := f.find(token); known != nil {
		return known.client, true
	}
	return Client{}, false
}

func (f *File) find(token string) (found *credential) {
	offered, all := []byte(token), *f.clients.Load()
	for i := range all {
		if subtle.ConstantTimeCompare(offered, all[i].token) == 1 {
			found = &all[i]
		}
	}
	return found
}

// Reload takes in what other processes have written.
func (f *File) Reload() error {
	return f.edit(func(*document) (bool, error) { return false, nil })
}

// Names returns the clients that the file holds now, sorted.
func (f *File) Names() ([]string, error) {
	doc, err := f.read()
	return slices.Sorted(maps.Keys(doc.Clients)), err
}

// Token returns a client's token, making the client if it is new.
func (f *File) Token(name string) (token string, err error) {
	if !isValidName(name) {
		return "", ErrBadName
	}
	err = f.edit(func(doc *document) (bool, error) {
		if token = doc.Clients[name].Token; token != "" {
			return false, nil
		}
		token = TokenPrefix + rand.Text()
		doc.Clients[name] = record{Token: token, Created: time.Now().UTC().Truncate(time.Second)}
		return true, nil
	})
	return token, err
}

// Revoke forgets a client.
func (f *File) Revoke(name string) error {
	return f.edit(func(doc *document) (bool, error) {
		if _, ok := doc.Clients[name]; !ok {
			return false, fmt.Errorf("%w %q", ErrNoClient, name)
		}
		delete(doc.Clients, name)
		return true, nil
	})
}

func (f *File) edit(change func(*document) (changed bool, err error)) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	lock := flock.New(f.path + ".lock")
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return fmt.Errorf("cannot lock %s: %w", f.path, err)
	}
	defer lock.Close()

	doc, err := f.read()
	if err != nil {
		return err
	}
	changed, err := change(&doc)
	if changed {
		err = f.write(doc)
	}
	if err == nil {
		f.adopt(doc)
	}
	return err
}

func (f *File) read() (document, error) {
	doc := document{Version: formatVersion}
	data, err := os.ReadFile(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return doc, err
	case json.Unmarshal(data, &doc) != nil && doc.Version <= formatVersion:
		return doc, fmt.Errorf("%s is damaged; restore it, or delete it and give each editor a new token", f.path)
	case doc.Version > formatVersion:
		return doc, fmt.Errorf("%s was written by a newer Patchbay (format %d); upgrade this one", f.path, doc.Version)
	}
	if doc.Clients == nil {
		doc.Clients = map[string]record{}
	}
	return doc, nil
}

func (f *File) write(doc document) error {
	data, err := json.MarshalIndent(doc, "", "  ")
	if err != nil {
		return err
	}
	return platform.WriteFileAtomic(f.path, append(data, '\n'))
}

func (f *File) adopt(doc document) {
	var clients []credential
	for name, entry := range doc.Clients {
		if entry.Token == "" {
			continue
		}
		visited := &atomic.Int64{}
		if old := f.find(entry.Token); old != nil {
			visited = old.visited
		}
		clients = append(clients, credential{Client{name, entry.Token}, []byte(entry.Token), entry.Created, visited})
	}
	f.clients.Store(&clients)
}
