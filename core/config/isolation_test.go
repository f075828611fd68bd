package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func isolated(keys string) Server {
	return RawEntry{Name: "a", JSON: []byte(`{"isolation":" Project",` + keys + `}`)}.Read()
}

func TestAProjectsFolderStaysText(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "-a ${HOME}&b=#")
	launch, err := isolated(`"command":"a","args":["${workspaceFolder}","--name=${workspaceFolderBasename}"]`).InProject(folder).Resolve(Variables{})
	if err != nil || launch.Cwd != folder || !slices.Equal(launch.Args, []string{folder, "--name=-a ${HOME}&b=#"}) {
		t.Errorf("got %+v, %v", launch, err)
	}
	launch, err = isolated(`"url":"https://a.test/?p=${workspaceFolderBasename}"`).InProject(folder).Resolve(Variables{})
	if err != nil || launch.Remote.URL != "https://a.test/?p=-a%20%24%7BHOME%7D%26b%3D%23" {
		t.Errorf("got %+v, %v", launch.Remote, err)
	}
	launch, err = isolated(`"image":"a","container":{"volumes":["${workspaceFolder}:/src"]}`).InProject(folder).Resolve(Variables{})
	if err != nil || launch.Container.Mounts[0].Source != folder {
		t.Errorf("got %+v, %v", launch.Container, err)
	}
	if _, err = isolated(`"command":"a","args":["${workspaceFolderBasename}"]`).InProject(folder).Resolve(Variables{}); err == nil || !strings.Contains(err.Error(), "flag") {
		t.Errorf("a name that is a flag gave %v", err)
	}
}

func wantProject(t *testing.T, folder string, spellings ...string) {
	t.Helper()
	for _, given := range spellings {
		if got, err := ProjectFolder(given); got != folder {
			t.Errorf("%q is %q (%v), want %q", given, got, err, folder)
		}
	}
}

func TestALinkToAFolderIsThatProject(t *testing.T) {
	folder, err := ProjectFolder(t.TempDir())
	link := filepath.Join(t.TempDir(), "a link")
	check(t, err, os.Symlink(folder, link))
	wantProject(t, folder, link, FolderRoot(link).URI)
}

func TestSpellingsOfAFolderAreOneProject(t *testing.T) {
	folder, err := ProjectFolder(t.TempDir())
	file := filepath.Join(folder, "file")
	check(t, err, os.WriteFile(file, nil, 0o600))
	wantProject(t, folder, folder+"/", folder+"/./", FolderRoot(folder).URI)
	for _, given := range []string{"", ".", "~", "-rf", file, folder + "/gone", folder + "\n", "vscode-remote://host" + folder} {
		if got, err := ProjectFolder(given); err == nil {
			t.Errorf("%q was taken for %q", given, got)
		}
	}
}

func TestIsolationIsNeverDroppedSilently(t *testing.T) {
	for _, keys := range []string{`"isolation":"sesion"`, `"isolation":true`, `"maxInstances":0`, `"maxInstances":257`} {
		if (RawEntry{Name: "a", JSON: []byte(`{"command":"a",` + keys + `}`)}).Read().Problem == nil {
			t.Errorf("%s was taken", keys)
		}
	}
	if s := isolated(`"command":"a","start":"always"`); s.Always || len(s.Warnings) != 1 {
		t.Errorf("got %+v", s)
	}
}
