package entry

import (
	"slices"
	"strings"

	"patchbay/core/api"
	"patchbay/core/editors/dialect"
)

// stash takes the secrets out of a form, and holds them until they are stored.
type stash struct {
	server string
	// taken are the names that a new secret must not have.
	taken  []string
	values map[string]string
}

// withoutSecrets returns the form with references in place of its secrets, and their values by name.
func withoutSecrets(form api.Entry, taken []string) (api.Entry, map[string]string) {
	form = clone(form)
	s := &stash{server: form.Name, taken: slices.Clone(taken), values: map[string]string{}}
	for _, known := range form.Secrets {
		if value := strings.TrimSpace(known.Value); value != "" {
			s.values[known.Name] = value
		}
	}
	for _, slot := range slots(&form) {
		if slot.isSecret() {
			slot.value.Text = strings.TrimSpace(slot.value.Text)
			slot.value.Text = s.take(slot)
		}
	}
	return form, s.values
}

// take leaves in the config what is not secret about a text, such as a URL's host or the word Bearer.
func (s *stash) take(slot slot) string {
	if spec := slot.spec(); !slot.isCredential() && len(spec.Secrets()) > 0 {
		return slot.textOf(spec.MoveSecrets(func(found dialect.Secret) string { return s.keep(found.Label, found.Value) }))
	}
	return dialect.Reference(s.keep(slot.label(), slot.value.Text))
}

func (s *stash) keep(label, value string) string {
	name := dialect.FreeName(dialect.SecretName(s.server, label), func(name string) bool { return slices.Contains(s.taken, name) })
	s.taken, s.values[name] = append(s.taken, name), value
	return name
}
