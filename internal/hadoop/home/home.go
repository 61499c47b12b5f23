// Package home makes and reads the folder that stands in for an installation of Hadoop.
package home

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/hadoop/namespace"
	"github.com/mrstream/mrstream/internal/text"
)

// Version is that of the Hadoop whose behaviour is followed.
const Version = "3.4.1"

// Command is the hidden command of mrstream that the home's programs run. Homes outlive a
// build, so it and its operands stay as they are: the program's own path, then its arguments.
const Command = "as-hadoop"

// header starts each program, and tells it from a real Hadoop's.
const header = "#!/bin/sh\n# Made by mrstream hadoop-home, which replaces it when it is run again.\n"

var programs = []string{"hadoop", "hdfs", "mapred"}

// A Home is the folder's absolute path.
type Home string

func (h Home) path(elements ...string) string {
	return filepath.Join(append([]string{string(h)}, elements...)...)
}

// Bin returns the folder of its programs.
func (h Home) Bin() string { return h.path("bin") }

// Files returns the folder that plays HDFS.
func (h Home) Files() string { return h.path("hdfs") }

func (h Home) configuration() string { return h.path("etc", "hadoop") }

// Make makes a home whose programs run that mrstream, or mends one. It keeps what the home holds.
func Make(folder, mrstream string) (Home, error) {
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return "", err
	}
	h := Home(absolute)
	if strings.ContainsRune(absolute, filepath.ListSeparator) {
		return h, errors.New("a folder with a colon in its path cannot be on PATH; choose another")
	}
	if err := h.checkOurs(); err != nil {
		return h, err
	}
	script := header + "exec " + text.ShellWord(mrstream) + " " + Command + ` "$0" "$@"` + "\n"
	if err := os.MkdirAll(h.Bin(), 0o777); err != nil {
		return h, err
	}
	for _, name := range programs { // First, since they mark the folder as a home.
		if err := replace(h.path("bin", name), script); err != nil {
			return h, err
		}
	}
	jars, folders := h.path("share", "hadoop", "tools", "lib"), []string{h.configuration()}
	if _, err := os.Lstat(h.Files()); err != nil {
		folders = append(folders, h.path("hdfs", "tmp"), h.path("hdfs", namespace.HomeFolder()))
	}
	for _, folder := range append(folders, jars) {
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return h, err
		}
	}
	jar, err := os.OpenFile(filepath.Join(jars, "hadoop-streaming-"+Version+".jar"), os.O_RDONLY|os.O_CREATE, 0o666)
	if err != nil {
		return h, err
	}
	return h, jar.Close()
}

// checkOurs refuses a folder with another's programs, or with files of its own that would become HDFS.
func (h Home) checkOurs() error {
	isHome := false
	for _, name := range programs {
		path := h.path("bin", name)
		if _, err := os.Lstat(path); err != nil {
			continue // Making it reports anything but its absence.
		}
		if content, _ := os.ReadFile(path); !strings.HasPrefix(string(content), header) {
			return fmt.Errorf("it has a bin/%s that mrstream did not make; choose a new folder", name)
		}
		isHome = true
	}
	if _, err := os.Lstat(h.Files()); err == nil && !isHome {
		return errors.New("it already holds something named hdfs, which hadoop fs could then remove; choose a new folder")
	}
	return nil
}

// replace never shows half a program to a driver that is running.
func replace(path, content string) error {
	draft := fmt.Sprintf("%s.%d.new", path, os.Getpid())
	if err := os.WriteFile(draft, []byte(content), 0o777); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// Of returns the home that a program is in, and the program's name there.
func Of(program string) (_ Home, name string, _ error) {
	path, err := filepath.Abs(program)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	return Home(filepath.Dir(filepath.Dir(path))), filepath.Base(path), err
}

// Enter sets the variables by which this process, and the tasks that it starts in other folders, find
// the home and its configuration. That is the given folder, or else HADOOP_CONF_DIR, or the home's own.
func (h Home) Enter(configuration string) error {
	configuration, err := filepath.Abs(cmp.Or(configuration, os.Getenv("HADOOP_CONF_DIR"), h.configuration()))
	if err != nil {
		return err
	}
	// A misspelt one must not send what was meant for a cluster to the folder.
	if _, err := os.ReadDir(configuration); err != nil && (configuration != h.configuration() || !errors.Is(err, fs.ErrNotExist)) {
		return fmt.Errorf("cannot read Hadoop's configuration folder; mend or unset HADOOP_CONF_DIR or --config: %w", err)
	}
	path := os.Getenv("PATH")
	if !slices.Contains(filepath.SplitList(path), h.Bin()) {
		path = h.Bin() + string(filepath.ListSeparator) + path
	}
	return errors.Join(os.Setenv("HADOOP_CONF_DIR", configuration), os.Setenv("HADOOP_HOME", string(h)), os.Setenv("PATH", path))
}
