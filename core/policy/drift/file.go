package drift

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"patchbay/core/wire"
	"patchbay/platform"
)

// A server's file has two lines, its heading and its contents, so that a launch
// of Patchbay need read only the first. Each is sealed with its checksum: damage
// that leaves valid JSON must not pass for "not blocked".
const (
	fileVersion   = 1
	fileSuffix    = ".jsonl"
	damagedSuffix = ".damaged"
)

var errDamaged = errors.New("it is damaged, or from a newer Patchbay")

// fileName suits any file system, whatever the server is called.
func fileName(server string) string {
	const length = 32
	return digestOf([]byte(server))[:length] + fileSuffix
}

func seal[T heading | contents](part T) ([]byte, error) {
	data, err := json.Marshal(part)
	return fmt.Appendf(nil, `{"sha256":%q,"data":%s}`+"\n", digestOf(data), data), err
}

func unseal[T heading | contents](line []byte, part *T) error {
	sealed, err := wire.CheckServer(line)
	if err != nil {
		return errDamaged
	}
	if data := sealed.Get("data"); !sealed.Get("sha256").Is(digestOf(data)) || json.Unmarshal(data, part) != nil {
		return errDamaged
	}
	return nil
}

func parseHeading(line []byte) (h heading, err error) {
	if unseal(line, &h) != nil || h.Version != fileVersion {
		return heading{}, errDamaged
	}
	return h, nil
}

func readHeading(path string) (heading, error) {
	file, err := os.Open(path)
	if err != nil {
		return heading{}, err
	}
	defer file.Close()
	line, _ := bufio.NewReader(file).ReadSlice('\n') // One that is cut short does not parse.
	return parseHeading(line)
}

func readRecord(path string) (*record, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	first, second, _ := bytes.Cut(data, []byte("\n"))
	r := &record{}
	if r.heading, err = parseHeading(first); err != nil {
		return nil, err
	}
	return r, unseal(second, &r.contents)
}

func writeRecord(path string, r *record) error {
	r.Version = fileVersion
	first, headingErr := seal(r.heading)
	second, contentsErr := seal(r.contents)
	if err := errors.Join(headingErr, contentsErr, platform.MakePrivateDir(filepath.Dir(path))); err != nil {
		return err
	}
	return platform.WriteFileAtomic(path, append(first, second...))
}

// keepCopy does not move the file: with none there, a crash would make the next sight a first one.
func keepCopy(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return platform.WriteFileAtomic(path+damagedSuffix, data)
}
