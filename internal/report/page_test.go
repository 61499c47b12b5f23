package report

import (
	"bytes"
	"context"
	"errors"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/mrstream/mrstream/internal/engine"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/task/tally"
	"github.com/mrstream/mrstream/pipes"
)

func rendered(t *testing.T, run Run) string {
	var out bytes.Buffer
	if err := New(run).writePage(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestPageStaysSmallWithManyTasks(t *testing.T) {
	run := sampleRun()
	summary := &run.Summary
	summary.Attempts, summary.Steps[0].Partitions = nil, make([]engine.Partition, 10000)
	for i := range 10000 {
		start := time.Duration(i/4) * 4 * time.Millisecond
		summary.Attempts = append(summary.Attempts, engine.Attempt{Step: 1, Task: i, Start: start, End: start + 3*time.Millisecond})
	}
	summary.Attempts[5000].Err, summary.Steps[0].Partitions[7777].Bytes = errors.New("no"), 5
	page := rendered(t, run)
	if boxes := strings.Count(page, "<rect"); boxes > 200 || len(page) > 64<<10 {
		t.Errorf("the page has %d boxes in %d bytes", boxes, len(page))
	}
	for _, want := range []string{"<title>map 5001: failed", "<title>partition 7777: 5 B", "10,000 attempts"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

// TestPageInBrowser requires hostile text to make the very elements that harmless text does.
func TestPageInBrowser(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("no chromium on PATH")
	}
	page := func(s string) string {
		run := sampleRun()
		run.Err, run.Warnings = errors.New(s), []string{s}
		run.Job.Inputs, run.Job.Output, run.Job.Steps[0].Mapper, run.Job.Steps[0].Reducer = []string{s}, s, s, s
		run.Summary.Counters = tally.Counters{{Group: s, Name: s}}
		run.Summary.Steps[0].Partitions[0].HotKeys[0].Key = s
		first := &run.Summary.Attempts[0]
		first.Input, first.Err = s, &task.ScriptError{Role: task.Mapper, Exit: &pipes.Error{Status: 1, Stderr: []string{s}}}
		return rendered(t, run)
	}
	const markup = `"'></title></svg></pre></code><script>document.body.remove()</script><img src=x onerror=alert(1)><!--&amp;`
	folder := t.TempDir()
	file := filepath.Join(folder, "report.html")
	if err := os.WriteFile(file, []byte(page(markup+"\x1b[2J\x00\xff\u202e")), 0o666); err != nil {
		t.Fatal(err)
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + folder + "/profile", "--dump-dom", "file://" + file,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, chromium, args...).Output()
	if err != nil {
		t.Fatal(err)
	}
	harmless, tag := page("harmless"), regexp.MustCompile(`<[a-z]\w*`)
	elements := func(page string) string {
		return strings.ReplaceAll(strings.Join(tag.FindAllString(page, -1), ""), "<tbody", "")
	}
	if got, want := elements(string(dom)), elements(harmless); got != want {
		t.Errorf("the browser made the elements\n%s\nwant\n%s", got, want)
	}
	shown := strings.Count(html.UnescapeString(string(dom)), markup+`\x1b[2J\x00\xff\u202e`)
	if want := strings.Count(harmless, "harmless"); shown != want || want < 12 {
		t.Errorf("the text is shown whole in %d of %d places", shown, want)
	}
	if found := regexp.MustCompile(`src=|href=|@import|url\([^#]|<script`).FindString(harmless); found != "" {
		t.Errorf("the page is not self-contained: it has %s", found)
	}
}
