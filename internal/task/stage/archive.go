package stage

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// ArchiveSuffixes names the archives that can be unpacked.
const ArchiveSuffixes = ".zip, .jar, .tar, .tgz and .tar.gz"

// IsArchive reports whether a file's name ends in one of ArchiveSuffixes, in any case.
func IsArchive(path string) bool { return unpackerFor(path) != nil }

func unpackerFor(path string) func(*os.Root, *os.File) error {
	path = strings.ToLower(path)
	switch suffix := filepath.Ext(path); {
	case suffix == ".zip", suffix == ".jar":
		return unzip
	case suffix == ".tar":
		return func(root *os.Root, file *os.File) error { return untar(root, file) }
	case suffix == ".tgz", strings.HasSuffix(path, ".tar.gz"):
		return untarGzip
	}
	return nil
}

// unpack works through an os.Root, which no name or link leads out of.
func unpack(parent *os.Root, item Item) error {
	unpacker := unpackerFor(item.Source)
	if unpacker == nil {
		return errors.New("only " + ArchiveSuffixes + " can be unpacked")
	}
	file, err := os.Open(item.Source)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := parent.MkdirAll(item.Name, executable); err != nil {
		return err
	}
	root, err := parent.OpenRoot(item.Name)
	if err != nil {
		return err
	}
	defer root.Close()
	return unpacker(root, file)
}

// An entry is a folder, a file with its content, or a link with its target.
type entry struct {
	name       string
	mode       fs.FileMode
	content    io.Reader
	target     string
	isHardLink bool
	modified   time.Time
}

func (e entry) extract(root *os.Root) error {
	name := filepath.Clean(e.name)
	if !filepath.IsLocal(name) {
		return fmt.Errorf("its entry %q would lie outside the archive's folder", e.name)
	}
	var err error
	switch {
	case e.mode.IsDir():
		err = root.MkdirAll(name, executable)
	case e.isHardLink:
		if err = makeRoom(root, name); err == nil {
			err = root.Link(e.target, name)
		}
	case e.mode&fs.ModeSymlink != 0:
		if err = makeRoom(root, name); err == nil {
			err = root.Symlink(e.target, name)
		}
	case e.mode.IsRegular():
		err = create(root, name, e.content, e.modified)
	}
	if err != nil {
		return fmt.Errorf("its entry %q: %w", e.name, err)
	}
	return nil
}

func untarGzip(root *os.Root, file *os.File) error {
	plain, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	if err := untar(root, plain); err != nil {
		return err
	}
	plain.Multistream(false)
	_, err = io.Copy(io.Discard, plain) // The checksum comes last.
	return err
}

func untar(root *os.Root, stream io.Reader) error {
	archive := tar.NewReader(stream)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if header.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		e := entry{header.Name, header.FileInfo().Mode(), archive, header.Linkname, header.Typeflag == tar.TypeLink, header.ModTime}
		if err := e.extract(root); err != nil {
			return err
		}
	}
}

func unzip(root *os.Root, file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(file, info.Size())
	if err != nil {
		return err
	}
	for _, member := range archive.File {
		if err := unzipMember(root, member); err != nil {
			return err
		}
	}
	return nil
}

func unzipMember(root *os.Root, member *zip.File) error {
	content, err := member.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	e := entry{name: member.Name, mode: member.Mode(), content: content, modified: member.Modified}
	if e.mode&fs.ModeSymlink != 0 {
		const maxPath = 4096
		target, err := io.ReadAll(io.LimitReader(content, maxPath))
		if err != nil {
			return err
		}
		e.target = string(target)
	}
	return e.extract(root)
}
