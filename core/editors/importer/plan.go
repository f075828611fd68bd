package importer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"patchbay/core/api"
	"patchbay/core/config"
	"patchbay/core/editors"
	"patchbay/core/editors/dialect"
)

// plan is an import that is worked out, secrets included.
type plan struct {
	request api.ImportRequest
	home    string
	sources []*source
	editors []editors.Editor
	// held are the config's own entries.
	held    []*server
	servers []*server
	vault   *vault
	digest  string
}

// origin is an entry in one file.
type origin struct {
	source *source
	dialect.Entry
}

// server is one that the config holds or is to hold.
type server struct {
	id, name string
	origins  []origin
	// entry is the one of its origins that stands for all.
	entry   dialect.Entry
	launch  launch
	outcome api.ImportOutcome
	// whole tells that Patchbay can run it as the editors did, so they may lose it.
	whole bool

	// written is the entry for the config, and shown the same without any secret.
	written, shown dialect.Spec
	secrets        []string
	blanks         []api.ImportBlank
	notes          []string
}

func (s *server) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(s.notes, text) {
		s.notes = append(s.notes, text)
	}
}

func (im *Importer) plan(ctx context.Context, request api.ImportRequest) (*plan, error) {
	cfg, err := im.Config.Load()
	if errors.Is(err, fs.ErrNotExist) {
		cfg, err = config.Default(), nil
	}
	if err != nil {
		return nil, err
	}
	held, err := im.Config.Entries()
	if err != nil {
		return nil, err
	}
	p := &plan{request: request, home: im.Machine.Home, vault: newVault(im.Secrets, held, request.PlainSecrets)}
	if p.sources, p.editors, err = im.read(request); err != nil {
		return nil, err
	}
	p.hold(held)
	for _, src := range p.sources {
		for _, entry := range src.entries {
			if !isOurs(entry, cfg.Listen) {
				entry.Spec = entry.Spec.Anchored()
				p.place(ctx, origin{src, entry})
			}
		}
	}
	p.chooseNames()
	p.digest = p.fingerprint()
	if err := p.skip(); err != nil {
		return nil, err
	}
	for _, s := range p.servers {
		if err := p.prepare(ctx, s); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// hold reads the config's entries as any others, so that both can be compared.
func (p *plan) hold(entries []config.RawEntry) {
	for _, raw := range entries {
		s := &server{name: raw.Name, outcome: api.ImportPresent}
		if read, _ := dialect.Read(fmt.Appendf(nil, `{"mcpServers": {"held": %s}}`, raw.JSON), dialect.Any); len(read) == 1 {
			s.entry, s.launch = read[0], launchOf(read[0].Spec, p.home)
			s.whole = raw.Read().Problem == nil && len(openBlanks(s.entry)) == 0
		}
		p.held = append(p.held, s)
	}
}

// place joins an entry to the server that it is a copy of, or makes a new one.
func (p *plan) place(ctx context.Context, o origin) {
	s := &server{name: o.Name, entry: o.Entry, outcome: api.ImportAdd}
	if o.Problem != "" {
		s.outcome = api.ImportUnusable
	} else {
		s.launch = launchOf(o.Spec, p.home)
		if twin := p.findTwin(ctx, o, s.launch); twin != nil {
			s = twin
		}
	}
	if len(s.origins) == 0 {
		s.id = dialect.FreeName(o.source.name+"/"+o.Name, func(id string) bool {
			return slices.ContainsFunc(p.servers, func(other *server) bool { return other.id == id })
		})
		p.servers = append(p.servers, s)
	}
	s.origins = append(s.origins, o)
}

// chooseNames lets the first server keep a name, and gives no other a name that an editor uses.
func (p *plan) chooseNames() {
	taken, wanted := map[string]bool{}, map[string]bool{}
	for _, s := range p.held {
		taken[strings.ToLower(s.name)] = true
	}
	for _, s := range p.servers {
		wanted[strings.ToLower(s.name)] = true
	}
	for _, s := range p.servers {
		if s.outcome != api.ImportAdd {
			continue
		}
		if own := s.name; taken[strings.ToLower(own)] {
			s.name = dialect.FreeName(own, func(name string) bool { return taken[strings.ToLower(name)] || wanted[strings.ToLower(name)] })
			s.note("renamed, since a different server is called %q", own)
		}
		taken[strings.ToLower(s.name)] = true
	}
}

func (p *plan) skip() error {
	for _, word := range p.request.Skip {
		i := slices.IndexFunc(p.servers, func(s *server) bool { return s.id == word || s.name == word })
		if i < 0 {
			return badRequest(fmt.Sprintf("there is no server %q to skip", word), "Give a name from the preview.")
		}
		p.servers[i].outcome = api.ImportSkipped
	}
	return nil
}

// prepare works out what is written for a server, and what there is to say of it.
func (p *plan) prepare(ctx context.Context, s *server) error {
	for _, o := range s.origins {
		if !strings.EqualFold(o.Name, s.name) && o.Name != s.entry.Name || s.outcome == api.ImportPresent && o.Name != s.name {
			s.note("%s calls it %q", o.source.name, o.Name)
		}
	}
	switch s.outcome {
	case api.ImportUnusable:
		s.note("%s", s.entry.Problem)
	case api.ImportPresent:
		s.shown = masked(s.entry.Spec)
		s.compareWithHeld()
	case api.ImportSkipped:
		s.shown = masked(s.entry.Spec)
	case api.ImportAdd:
		return p.write(ctx, s)
	}
	return nil
}

func (s *server) compareWithHeld() {
	if !s.whole {
		s.note("it stays in the editor, since Patchbay's copy lacks a value or cannot be checked")
	}
	for _, o := range s.origins {
		isUnhidden := func(tool string) bool { return !slices.Contains(s.entry.Spec.ExcludeTools, tool) }
		if slices.ContainsFunc(o.Spec.ExcludeTools, isUnhidden) || o.Spec.IncludeTools != nil && s.entry.Spec.IncludeTools == nil {
			s.note("%s hides tools that Patchbay's copy does not", o.source.name)
		}
		if s.entry.Spec.Disabled && !o.Spec.Disabled && s.whole {
			s.note("it is switched off in Patchbay")
		}
	}
}

// movable lists the entries of a file that Patchbay takes over in full.
func (p *plan) movable(src *source) (take []editors.Entry) {
	for _, s := range p.servers {
		for _, o := range s.origins {
			if o.source == src && src.editor != "" && s.isCarried() && len(o.Path) > 1 && !isBlocked(o.Entry) {
				last := len(o.Path) - 1
				take = append(take, editors.Entry{Path: o.Path[:last], Name: o.Path[last]})
			}
		}
	}
	return take
}

func (s *server) isCarried() bool {
	return s.whole && (s.outcome == api.ImportAdd || s.outcome == api.ImportPresent)
}

func isBlocked(entry dialect.Entry) bool {
	return slices.ContainsFunc(entry.Notes, func(n dialect.Note) bool { return n.Blocking })
}

// storedSecretsOf tells whether the secret store holds keys that stand in a file.
func (p *plan) storedSecretsOf(src *source) bool {
	return slices.ContainsFunc(p.servers, func(s *server) bool {
		isStored := s.outcome == api.ImportAdd && !p.request.PlainSecrets || s.outcome == api.ImportPresent && s.launch.hasReferences()
		return isStored && slices.ContainsFunc(s.origins, func(o origin) bool { return o.source == src && len(o.Spec.Secrets()) > 0 })
	})
}
