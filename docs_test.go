package patchbay_test

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	fencedCode = regexp.MustCompile("(?ms)^```.*?^```")
	inlineCode = regexp.MustCompile("`[^`]*`")
	link       = regexp.MustCompile(`\]\(([^)]+)\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInSlug  = regexp.MustCompile(`[^\pL\pN _-]`)
	namedPage  = regexp.MustCompile(`\bdocs/[\w.-]+\.(?:md|json)\b(?:#[\w-]+)?`)
)

func TestTheManualHoldsTogether(t *testing.T) {
	for _, fault := range manualFaults(t, os.DirFS(".")) {
		t.Error(fault)
	}
}

func TestEachFaultOfAManualIsCaught(t *testing.T) {
	files := fstest.MapFS{}
	for name, text := range map[string]string{
		"README.md":              "[a](docs/a.md#names-on-mcp) [web](https://example.com) `[code](x)` ![](docs/images/gone.png)",
		"docs/a.md":              "# Names on /mcp\n[up](../README.md) [self](#comment) ![](images/used.png)\n```sh\n# comment\n```\n",
		"docs/lost.md":           "",
		"docs/images/used.png":   "",
		"docs/images/unused.png": "",
		"main.go":                "// See docs/a.md, and docs/old.md.",
	} {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	want := []string{
		"README.md leads to docs/images/gone.png, which does not exist",
		"docs/a.md leads to docs/a.md#comment, which does not exist",
		"main.go leads to docs/old.md, which does not exist",
		"no page links to docs/images/unused.png",
		"no page links to docs/lost.md",
	}
	if got := manualFaults(t, files); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// manualFaults finds links, and pages named in the code, that lead nowhere, and files of the manual that nothing leads to.
func manualFaults(t *testing.T, files fs.FS) (faults []string) {
	var manual []string
	linked := map[string]bool{}
	for _, name := range sourceFiles(t, files) {
		var targets []string
		if path.Ext(name) == ".md" {
			targets = linksOf(name, readText(t, files, name))
			for _, target := range targets {
				file, _, _ := strings.Cut(target, "#")
				linked[file] = linked[file] || file != name
			}
		} else if name != "docs_test.go" {
			targets = namedPage.FindAllString(readText(t, files, name), -1)
		}
		for _, target := range targets {
			if !exists(files, target) {
				faults = append(faults, fmt.Sprintf("%s leads to %s, which does not exist", name, target))
			}
		}
		if within(name, "docs") {
			manual = append(manual, name)
		}
	}
	for _, name := range manual {
		if !linked[name] {
			faults = append(faults, "no page links to "+name)
		}
	}
	return faults
}

// sourceFiles leaves out what is built or fetched, and tests' data.
func sourceFiles(t *testing.T, files fs.FS) (names []string) {
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", ".tools", "bin", "dist", "node_modules", "testdata"}, entry.Name()):
			return fs.SkipDir
		case entry.Type().IsRegular() && entry.Name() != ".DS_Store":
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func readText(t *testing.T, files fs.FS, name string) string {
	text, err := fs.ReadFile(files, name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// linksOf returns a page's relative links, as paths from the root.
func linksOf(page, text string) (targets []string) {
	prose := inlineCode.ReplaceAllString(fencedCode.ReplaceAllString(text, ""), "")
	for _, match := range link.FindAllStringSubmatch(prose, -1) {
		switch target := match[1]; {
		case strings.HasPrefix(target, "#"):
			targets = append(targets, page+target)
		case !strings.Contains(target, "://"):
			targets = append(targets, path.Join(path.Dir(page), target))
		}
	}
	return targets
}

// exists makes anchors of headings as GitHub does.
func exists(files fs.FS, target string) bool {
	name, anchor, hasAnchor := strings.Cut(target, "#")
	if !hasAnchor {
		_, err := fs.Stat(files, name)
		return err == nil
	}
	text, _ := fs.ReadFile(files, name) // A missing page has no heading.
	headings := heading.FindAllStringSubmatch(fencedCode.ReplaceAllString(string(text), ""), -1)
	return slices.ContainsFunc(headings, func(match []string) bool {
		return strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-") == anchor
	})
}
