// Package joblog writes a job's messages as the log of Hadoop's client, from which mrjob, luigi and
// drivers take the job's id, its counters and the cause of a failure.
package joblog

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/mrstream/mrstream/internal/engine"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

// The loggers.
const (
	byJob      = "mapreduce.Job"
	byLauncher = "streaming.StreamJob"
	byScript   = "streaming.PipeMapRed"
	byMrstream = "mrstream"
)

// Line returns one record of the log.
func Line(level, logger, message string) string {
	return fmt.Sprintf("%s %s %s: %s\n", time.Now().Format("2006-01-02 15:04:05,000"), level, logger, message)
}

// A Log is that of one job. Its methods are called one at a time.
type Log struct {
	Out io.Writer
	// ID is the job's, as the engine has it.
	ID string
	// Mount, if set, has paths in the folder that plays HDFS shown as URIs.
	Mount task.Mount

	started  bool
	progress string
	shownAt  time.Time
}

func (l *Log) write(level, logger, message string) { fmt.Fprint(l.Out, Line(level, logger, message)) }

func (l *Log) job() string { return task.JobName(l.ID, 1) }

// start waits for the first sign of a task, since a job that is refused never ran.
func (l *Log) start() {
	if !l.started {
		l.started = true
		l.write("INFO", byJob, "Running job: "+l.job())
		l.showProgress(0, 0)
	}
}

var (
	// luigi acts on these words wherever they stand: it would fetch the URL, or kill the job that follows.
	signalWords = regexp.MustCompile(`(?i)tracking url|the url to track the job|running job|submitted (hadoop job|application)`)
	// mrjob takes a line with a word in capitals, another word and a colon for the start of a record.
	levelWord    = regexp.MustCompile(`([\s\pZ])([A-Z]+)([\s\pZ].*(?: - |: ))`)
	inWorkFolder = regexp.MustCompile(`/\.[^/]*\.work\b`)
)

// withURIs shows the paths in the folder that plays HDFS as URIs. Those in a work folder are no part of HDFS.
func (l *Log) withURIs(message string) string {
	if l.Mount.Folder == "" {
		return message
	}
	folder := regexp.MustCompile(regexp.QuoteMeta(text.Printable(l.Mount.Folder)) + `(/\S*)`)
	return folder.ReplaceAllStringFunc(message, func(path string) string {
		if inWorkFolder.MatchString(path) {
			return path
		}
		return l.Mount.URI + folder.FindStringSubmatch(path)[1]
	})
}

// asText keeps a message, which may quote scripts and data, from being taken for more than one.
func asText(message string) string {
	lines := strings.Split(message, "\n")
	for i, line := range lines {
		line = signalWords.ReplaceAllStringFunc(text.Printable(line), func(words string) string { return strings.ReplaceAll(words, " ", "_") })
		for i > 0 && levelWord.MatchString(line) {
			line = levelWord.ReplaceAllString(line, "$1[$2]$3")
		}
		lines[i] = line
	}
	return strings.Join(lines, "\n")
}

// Message logs a note, a warning or a line of a script's stderr.
func (l *Log) Message(m engine.Message) {
	line := asText(text.Printable(m.Text))
	switch m.Level {
	case engine.Stderr:
		l.start()
		l.write("INFO", byScript, "["+m.Task+"] "+line)
	case engine.Warning:
		l.write("WARN", byMrstream, l.withURIs(line))
	default:
		l.write("INFO", byMrstream, l.withURIs(line))
	}
}

// Progress logs how far the job is, at most once a second.
func (l *Log) Progress(p engine.Progress) {
	l.start()
	percent := 0
	if p.TasksTotal > 0 {
		percent = 100 * p.Tasks / p.TasksTotal
	}
	switch {
	case time.Since(l.shownAt) < time.Second:
	case p.Reducing:
		l.showProgress(100, percent)
	default:
		l.showProgress(percent, 0)
	}
}

func (l *Log) showProgress(maps, reduces int) {
	line := fmt.Sprintf(" map %d%% reduce %d%%", maps, reduces)
	if line != l.progress {
		l.progress, l.shownAt = line, time.Now()
		l.write("INFO", byJob, line)
	}
}

// Succeeded ends the log of a job that has made its output.
func (l *Log) Succeeded(reduced bool, counters, output string) {
	l.start()
	if reduced {
		l.showProgress(100, 100)
	} else {
		l.showProgress(100, 0)
	}
	l.write("INFO", byJob, "Job "+l.job()+" completed successfully")
	l.write("INFO", byJob, strings.TrimSuffix(counters, "\n"))
	l.write("INFO", byLauncher, "Output directory: "+text.Printable(output))
}

// TaskFailed logs the attempt that has failed the job, with the report of it.
func (l *Log) TaskFailed(failed *engine.TaskError) {
	l.start()
	l.write("INFO", byJob, "Task Id : "+failed.Spec.AttemptName()+", Status : FAILED"+l.withURIs(asText("\nError: "+failed.Error())))
}

// Failed ends the log of a job that has started. Its state is FAILED or KILLED.
func (l *Log) Failed(state, cause string) {
	l.start()
	l.write("INFO", byJob, fmt.Sprintf("Job %s failed with state %s due to: %s", l.job(), state, l.withURIs(asText(cause))))
	l.end("Job not successful!")
}

// Refused ends the log of a job that has not started.
func (l *Log) Refused(cause string) { l.end("Error Launching job : " + l.withURIs(asText(cause))) }

func (l *Log) end(message string) {
	l.write("ERROR", byLauncher, message)
	fmt.Fprintln(l.Out, "Streaming Command Failed!")
}
