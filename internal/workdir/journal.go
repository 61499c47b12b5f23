package workdir

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
)

// Append adds an entry to the journal. It is not safe for concurrent use.
//
// An entry is a line of its checksum and its JSON. It starts with the line end, so
// that one torn by a kill or a full disk cannot spoil the next.
func (f *Folder) Append(entry any) (err error) {
	if f.journal == nil {
		if f.journal, err = f.store.Append(f.file(journalName)); err != nil {
			return err
		}
	}
	content, err := json.Marshal(entry)
	if err == nil {
		_, err = fmt.Fprintf(f.journal, "\n%08x %s", crc32.ChecksumIEEE(content), content)
	}
	return err
}

func (f *Folder) closeJournal() {
	if f.journal != nil {
		f.journal.Close()
		f.journal = nil
	}
}

// ReadJournal returns the intact entries of this version, oldest first.
func ReadJournal[Entry any](f *Folder) ([]Entry, error) {
	if f.manifest.Version != version {
		return nil, nil
	}
	file, err := f.store.Open(f.file(journalName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return parseJournal[Entry](file)
}

func parseJournal[Entry any](r io.Reader) (entries []Entry, err error) {
	for lines := bufio.NewReader(r); err == nil; {
		var line []byte
		line, err = lines.ReadBytes('\n')
		sum, content, _ := bytes.Cut(bytes.TrimSuffix(line, []byte("\n")), []byte(" "))
		var entry Entry
		if string(sum) == fmt.Sprintf("%08x", crc32.ChecksumIEEE(content)) && json.Unmarshal(content, &entry) == nil {
			entries = append(entries, entry)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return entries, err
}
