package dialect

import (
	"errors"
	"slices"
	"strings"

	"patchbay/core/jsonc"
	"patchbay/core/textfile"
)

// maxServers is what a config can hold.
const maxServers = 1000

var errTooMany = &textfile.Error{Message: "there are more than 1,000 servers", Hint: "Patchbay holds no more than that. Import a part."}

// Read returns the servers of a file, in its order. A file without any is no
// error. An error is a *textfile.Error; a bad entry only has its Problem set.
func Read(data []byte, d Dialect) ([]Entry, error) {
	text, _, err := textfile.Decode(data)
	if bad, ok := errors.AsType[*textfile.EncodingError](err); ok {
		return nil, &textfile.Error{Line: bad.Line, Message: "the file is neither UTF-8 nor UTF-16 text", Hint: "Save it as UTF-8."}
	}
	return readText(string(text), d)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// readText reads a whole file or, failing that, the blocks that are fenced in it.
func readText(text string, d Dialect) ([]Entry, error) {
	text = lineEnds.Replace(text)
	blocks := fencedBlocks(text)
	entries, err := readBlock(text, d, len(blocks) == 0)
	if len(blocks) == 0 || len(entries) > 0 {
		return entries, err
	}
	err = nil
	for _, block := range blocks {
		more, blockErr := readBlock(block, d, true)
		if entries = append(entries, more...); len(entries) > maxServers {
			return nil, errTooMany
		}
		if err == nil && mentionsServer.MatchString(block) {
			err = blockErr
		}
	}
	if len(entries) > 0 {
		return entries, nil
	}
	return nil, err
}

func readBlock(text string, d Dialect, mend bool) ([]Entry, error) {
	root, mended, err := decode(text, d, mend)
	if err != nil {
		return nil, err
	}
	if d == Any {
		d = recognise(root)
	}
	f := &file{root: root, dialect: d, declared: declaredInputs(root)}
	if err := f.read(d == Any || mended); err != nil {
		return nil, err
	}
	return f.entries, nil
}

// recognise tells a dialect by the key that holds the servers.
func recognise(root jsonc.Node) Dialect {
	has := func(key string) bool { return root.Get(key).Kind() == jsonc.Object && !isServer(root.Get(key)) }
	switch {
	case root.Get("mcpServers").Kind() == jsonc.Array:
		return Continue
	case has("mcp_servers"): // Codex has "projects" too.
		return Codex
	case has("projects"):
		return ClaudeCode
	case has("mcpServers"):
		return Any
	case has("context_servers"):
		return Zed
	case has("extensions"):
		return Goose
	case has("servers"):
		return VSCode
	case has("mcp") && (root.Get("mcp").Index("servers") < 0 || strings.Contains(root.Get("$schema").Text(), "opencode")):
		return OpenCode
	case has("mcp"):
		return VSCode
	}
	return Any
}

// isServer tells a server's settings from a collection of servers.
func isServer(n jsonc.Node) bool {
	return n.Get("command").Index("path") >= 0 || n.Get("transport").Get("type").Kind() == jsonc.String ||
		slices.ContainsFunc([]string{"command", "cmd", "url", "serverUrl", "httpUrl", "uri"}, func(key string) bool {
			return n.Get(key).Kind() == jsonc.String || n.Get(key).Kind() == jsonc.Array
		})
}

// file gathers the entries of one document.
type file struct {
	root     jsonc.Node
	dialect  Dialect
	declared map[string]input
	entries  []Entry
}

// read also takes servers that stand outside any list, if loose is set.
func (f *file) read(loose bool) error {
	found := false
	for _, path := range slices.Concat(dialects[f.dialect].lists, f.projectLists()) {
		list := f.root
		for _, key := range path {
			list = list.Get(key)
		}
		if isEmpty(list) || len(path) == 2 && isServer(list) {
			continue
		}
		found = true
		if err := f.readList(list, path); err != nil {
			return err
		}
	}
	switch {
	case found || !loose:
		return nil
	case isServer(f.root):
		f.add(f.root.Get("name").Text(), f.root, nil)
		return nil
	case slices.ContainsFunc(members(f.root), func(m jsonc.Member) bool { return isServer(m.Value) }):
		return f.readList(f.root, nil)
	}
	return nil
}

// projectLists finds the servers that Claude Code keeps to one folder.
func (f *file) projectLists() (lists [][]string) {
	if f.dialect == ClaudeCode {
		for project := range f.root.Get("projects").Members() {
			if project.Value.Get("mcpServers").Len() > 0 {
				lists = append(lists, []string{"projects", project.Name, "mcpServers"})
			}
		}
	}
	return lists
}

// members gives a list's elements the names that they hold.
func members(list jsonc.Node) []jsonc.Member {
	all := slices.Collect(list.Members())
	for element := range list.Elements() {
		all = append(all, jsonc.Member{Name: element.Get("name").Text(), Value: element})
	}
	return all
}

func (f *file) readList(list jsonc.Node, path []string) error {
	if list.Len() == 0 {
		return &textfile.Error{Message: quoting("%s must hold servers, not "+string(list.Kind()), path[len(path)-1:]), Hint: "Correct it."}
	}
	if len(f.entries)+list.Len() > maxServers {
		return errTooMany
	}
	all := members(list)
	for i, m := range all {
		switch {
		case f.isNoServer(m, path):
		case m.Name != "" && slices.ContainsFunc(all[i+1:], func(later jsonc.Member) bool { return later.Name == m.Name }):
			f.entries = append(f.entries, Entry{Name: m.Name, Problem: "a later entry has the same name, and that one counts"})
		default:
			f.add(m.Name, m.Value, slices.Concat(path, []string{m.Name}))
		}
	}
	return nil
}

func (f *file) isNoServer(m jsonc.Member, path []string) bool {
	switch kind := m.Value.Get("type").Text(); {
	case f.dialect == Goose:
		return kind == "builtin" || kind == "platform"
	case f.dialect == OpenCode && len(path) == 1:
		return m.Name == "servers" && !isServer(m.Value) || f.root.Get("mcp").Get("servers").Index(m.Name) >= 0
	}
	return path == nil && !isServer(m.Value)
}

func (f *file) add(name string, server jsonc.Node, path []string) {
	t := &translator{Entry: Entry{Name: name, Path: path}, dialect: f.dialect, rules: dialects[f.dialect], declared: f.declared}
	entry := t.translate(server)
	settings := f.root
	if len(path) > 2 && path[0] == "projects" {
		entry, settings = entry.InProject(path[1]), f.root.Get("projects").Get(path[1])
	}
	allowed := settings.Get("mcp").Get("allowed")
	if lists(settings.Get("disabledMcpServers"), name) || lists(settings.Get("mcp").Get("excluded"), name) ||
		allowed.Len() > 0 && allowed.Kind() == jsonc.Array && !lists(allowed, name) {
		entry.Spec.Disabled = true
	}
	f.entries = append(f.entries, entry)
}

func lists(names jsonc.Node, name string) bool {
	return slices.ContainsFunc(slices.Collect(names.Elements()), func(n jsonc.Node) bool { return n.Text() == name })
}

// declaredInputs reads the prompts of VS Code.
func declaredInputs(root jsonc.Node) (declared map[string]input) {
	for _, list := range []jsonc.Node{root.Get("inputs"), root.Get("mcp").Get("inputs")} {
		for n := range list.Elements() {
			put(&declared, n.Get("id").Text(), input{label: n.Get("description").Text(), secret: n.Get("password").IsTrue()})
		}
	}
	return declared
}
