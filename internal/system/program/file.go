package program

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// IsSystem reports whether path lies where only the system's own packages put programs.
func IsSystem(path string) bool {
	return slices.Contains([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"}, filepath.Dir(path))
}

// open gives the first limit bytes of a regular file. It never waits for a FIFO or a device,
// nor for those files in /proc that claim to be empty.
func open(path string, limit int64) (_ *io.SectionReader, _ io.Closer, ok bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, nil, false
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, false
	}
	return io.NewSectionReader(file, 0, min(limit, info.Size())), file, true
}

// Head returns at most limit bytes of a regular file.
func Head(path string, limit int64) (head []byte, ok bool) {
	section, file, ok := open(path, limit)
	if !ok {
		return nil, false
	}
	defer file.Close()
	head = make([]byte, section.Size())
	_, err := io.ReadFull(section, head)
	return head, err == nil
}

// Contains reports whether one of the words is in the first limit bytes of a regular file.
func Contains(path string, limit int64, words ...string) bool {
	section, file, ok := open(path, limit)
	if !ok {
		return false
	}
	defer file.Close()
	const step = 64 << 10
	overlap := 0
	for _, word := range words {
		overlap = max(overlap, len(word))
	}
	block := make([]byte, step+overlap)
	for offset := int64(0); offset < section.Size(); offset += step {
		n, _ := section.ReadAt(block, offset) // The last block is short.
		if slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(block[:n], []byte(word)) }) {
			return true
		}
	}
	return false
}

// IsBinary reports whether a file that starts with head is compiled, rather than a script.
func IsBinary(head []byte) bool {
	return !bytes.HasPrefix(head, []byte("#!")) && bytes.IndexByte(head[:min(len(head), 128)], 0) >= 0
}
