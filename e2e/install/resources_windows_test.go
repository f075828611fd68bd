//go:build e2e

package install

import (
	"debug/pe"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/windows"

	"patchbay/e2e/harness"
)

func TestEachProgramHasItsSubsystemAndResources(t *testing.T) {
	folder := extractZip(t)
	for name, want := range map[string]uint16{
		"patchbay.exe":          pe.IMAGE_SUBSYSTEM_WINDOWS_CUI,
		"patchbay-launcher.exe": pe.IMAGE_SUBSYSTEM_WINDOWS_GUI,
		"patchbay-window.exe":   pe.IMAGE_SUBSYSTEM_WINDOWS_GUI,
	} {
		t.Run(name, func(t *testing.T) {
			program := filepath.Join(folder, name)
			if got := subsystemOf(t, program); got != want {
				t.Errorf("the subsystem is %d, want %d", got, want)
			}
			expectVersion(t, program)
			expectIconAndManifest(t, program)
		})
	}
}

func subsystemOf(t *testing.T, program string) uint16 {
	t.Helper()
	file, err := pe.Open(program)
	harness.Check(t, err)
	defer file.Close()
	return file.OptionalHeader.(*pe.OptionalHeader64).Subsystem
}

// expectVersion reads what Explorer shows under Details.
func expectVersion(t *testing.T, program string) {
	t.Helper()
	size, err := windows.GetFileVersionInfoSize(program, nil)
	harness.Check(t, err)
	info := unsafe.Pointer(&make([]byte, size)[0])
	harness.Check(t, windows.GetFileVersionInfo(program, 0, size, info))

	var fixed *windows.VS_FIXEDFILEINFO
	harness.Check(t, windows.VerQueryValue(info, `\`, unsafe.Pointer(&fixed), &size))
	if got := fmt.Sprintf("%d.%d.%d", fixed.FileVersionMS>>16, fixed.FileVersionMS&0xffff, fixed.FileVersionLS>>16); got != about.Version {
		t.Errorf("the file's version is %s, want %s", got, about.Version)
	}
	for key, want := range map[string]string{
		"FileDescription": about.Name, "ProductName": about.Name, "ProductVersion": about.Version, "OriginalFilename": filepath.Base(program),
	} {
		var text *uint16
		harness.Check(t, windows.VerQueryValue(info, `\StringFileInfo\040904B0\`+key, unsafe.Pointer(&text), &size))
		if got := windows.UTF16PtrToString(text); got != want {
			t.Errorf("%s is %q, want %q", key, got, want)
		}
	}
}

func expectIconAndManifest(t *testing.T, program string) {
	t.Helper()
	module, err := windows.LoadLibraryEx(program, 0, windows.LOAD_LIBRARY_AS_DATAFILE)
	harness.Check(t, err)
	defer func() { harness.Check(t, windows.FreeLibrary(module)) }()
	for kind, want := range map[windows.ResourceID]string{
		windows.RT_GROUP_ICON: "\x00\x00\x01\x00", // The header of a list of icons
		windows.RT_ICON:       "\x89PNG",
		windows.RT_MANIFEST:   fmt.Sprintf(`name="%s" version="%s.0"`, about.ID, about.Version),
	} {
		resource, err := windows.FindResource(module, windows.ResourceID(1), kind)
		harness.Check(t, err)
		data, err := windows.LoadResourceData(module, resource)
		harness.Check(t, err)
		if !strings.Contains(string(data), want) {
			t.Errorf("the resource of type %d lacks %q", kind, want)
		}
	}
}
