package config

import (
	"slices"

	"patchbay/core/jsonc"
	"patchbay/core/lazy"
)

// secretReference also matches the escape $${, so that what follows it is passed over.
var secretReference = lazy.Pattern(`\$\$\{|\$\{secret:([^}:]*)(:-|\})`)

// SecretUse is a ${secret:NAME} in an entry.
type SecretUse struct {
	Name string
	// Optional says that it has a default wherever it stands.
	Optional bool
}

// RefersToSecret tells whether a text takes a secret's value.
func RefersToSecret(text string) bool { return len(appendUses(nil, text)) > 0 }

// Secrets lists each secret that the entry refers to, in order. It looks under
// every key, also in an entry that is broken.
func (e RawEntry) Secrets() []SecretUse {
	doc, err := jsonc.Parse(e.JSON)
	if err != nil {
		return nil
	}
	return appendUsesWithin(nil, doc.Root())
}

func appendUsesWithin(uses []SecretUse, n jsonc.Node) []SecretUse {
	for member := range n.Members() {
		uses = appendUsesWithin(uses, member.Value)
	}
	for element := range n.Elements() {
		uses = appendUsesWithin(uses, element)
	}
	return appendUses(uses, n.Text())
}

func appendUses(uses []SecretUse, text string) []SecretUse {
	for _, match := range secretReference.FindAllStringSubmatch(text, -1) {
		use := SecretUse{Name: match[1], Optional: match[2] == ":-"}
		if i := slices.IndexFunc(uses, func(u SecretUse) bool { return u.Name == use.Name }); i >= 0 {
			uses[i].Optional = uses[i].Optional && use.Optional
		} else if use.Name != "" {
			uses = append(uses, use)
		}
	}
	return uses
}

// WithSecrets returns a server that resolves these secrets, by name, to values that are not stored.
func (s Server) WithSecrets(values map[string]string) Server {
	s.givenSecrets = values
	return s
}

func (s Server) secrets(stored func(string) (string, error)) func(string) (string, error) {
	if stored == nil || len(s.givenSecrets) == 0 {
		return stored
	}
	return func(name string) (string, error) {
		if value, given := s.givenSecrets[name]; given {
			return value, nil
		}
		return stored(name)
	}
}
