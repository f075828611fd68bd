package registry

import (
	"strconv"
	"strings"

	"patchbay/core/api"
	"patchbay/core/editors/dialect"
	"patchbay/core/jsonc"
	"patchbay/core/lazy"
)

// maxShown is what the window shows whole. Nothing is added that could not be read first.
const (
	maxShown      = 8000
	maxShownLines = 200
)

// shown spells all of the entry for the person.
func (f *filled) shown() string {
	var lines []string
	switch r := f.recipe; {
	case r.transport != "":
		lines = append(lines, f.url.shown()+"  ("+r.transport+")")
		for _, header := range f.headers {
			lines = append(lines, plain(header.name).shown()+": "+header.value.shown())
		}
		return strings.Join(lines, "\n")
	case r.image != "":
		lines = append(lines, "network: "+plain(f.network()).shown())
		for _, volume := range f.volumes {
			lines = append(lines, "volume: "+volume.shown())
		}
	case r.cwd != "":
		lines = append(lines, "cd "+plain(r.cwd).shown())
	}
	for _, variable := range f.env {
		lines = append(lines, plain(variable.name).shown()+"="+variable.value.shown())
	}
	command := []string{f.command.shown()}
	if f.recipe.image != "" {
		command = []string{"image:", f.recipe.image}
	}
	for _, arg := range f.args {
		command = append(command, arg.shown())
	}
	return strings.Join(append(lines, strings.Join(command, " ")), "\n")
}

var needsNoQuotes = lazy.Pattern(`^[\w@%+=:,./-]+$`)

// shown quotes a word as a shell would need it, so that no text passes for two words, a new line or a mark.
func (w word) shown() string {
	var out strings.Builder
	for _, s := range w {
		switch {
		case s.isSecret:
			out.WriteString("<secret " + s.key + ">")
		case s.key != "":
			out.WriteString("<" + s.key + ">")
		case s.text == "" || needsNoQuotes.MatchString(s.text):
			out.WriteString(s.text)
		case strings.ContainsAny(s.text, "'\n\t") || api.Visible(s.text) != s.text:
			escaped := strconv.QuoteToASCII(s.text)
			out.WriteString("$'" + strings.ReplaceAll(escaped[1:len(escaped)-1], "'", `\'`) + "'")
		default:
			out.WriteString("'" + s.text + "'")
		}
	}
	if out.Len() == 0 {
		return "''"
	}
	return out.String()
}

// speller spells words for the config, so that it expands nothing in them but their secrets.
type speller struct {
	server  string
	isTaken func(secret string) bool
	secrets []api.EntrySecret
}

func (sp *speller) text(w word) string {
	var written string
	for _, s := range w {
		if s.key == "" {
			written += dialect.Literal(s.text)
		} else {
			written = dialect.WithReference(written, sp.keep(s))
		}
	}
	return written
}

func (sp *speller) keep(s stretch) string {
	name := dialect.FreeName(dialect.SecretName(sp.server, s.key), func(name string) bool {
		for _, kept := range sp.secrets {
			if kept.Name == name {
				return kept.Value != s.text
			}
		}
		return sp.isTaken(name)
	})
	sp.secrets = append(sp.secrets, api.EntrySecret{Name: name, Value: s.text})
	return name
}

// value says that the text is no secret, so that saving does not guess and rewrite it.
func (sp *speller) value(name string, w word) api.Value {
	return api.Value{Name: name, Text: sp.text(w), Secret: new(false)}
}

// base holds the keys that a form has no field for.
type base struct {
	Type      string         `json:"type,omitempty"`
	URL       string         `json:"url,omitempty"`
	Image     string         `json:"image,omitempty"`
	Container *baseContainer `json:"container,omitempty"`
}

type baseContainer struct {
	Network string   `json:"network"`
	Volumes []string `json:"volumes,omitempty"`
}

// form spells all of the entry for saving. Its secrets get names that are not taken.
func (f *filled) form(name string, isTaken func(secret string) bool) (form api.Entry, err error) {
	r, sp := f.recipe, &speller{server: name, isTaken: isTaken}
	form = api.Entry{Name: name, Remote: r.transport != "", Command: sp.text(f.command), Cwd: dialect.Literal(r.cwd), URL: sp.value("", f.url)}
	for _, arg := range f.args {
		form.Args = append(form.Args, sp.value("", arg))
	}
	for _, variable := range f.env {
		form.Env = append(form.Env, sp.value(variable.name, variable.value))
	}
	for _, header := range f.headers {
		form.Headers = append(form.Headers, sp.value(header.name, header.value))
	}
	start := base{Type: r.transport, URL: form.URL.Text, Image: r.image}
	if r.image != "" {
		start.Container = &baseContainer{Network: f.network()}
		for _, volume := range f.volumes {
			start.Container.Volumes = append(start.Container.Volumes, sp.text(volume))
		}
	}
	form.Secrets = sp.secrets
	form.Base, err = jsonc.Marshal(start)
	return form, err
}
