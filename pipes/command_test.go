package pipes

import (
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

func TestParseCutsStages(t *testing.T) {
	// A stage is written as its words in brackets if it runs without a shell.
	for line, want := range map[string]string{
		`cut -d ' ' -f1,2`:        `[cut·-d· ·-f1,2]`,
		`tr -d "" a'b c'd`:        `[tr·-d··ab cd]`,
		`awk -F"\t" '{print $1}'`: `awk -F"\t" '{print $1}'`,
		`grep #x`:                 `[grep]`,
		`grep a#x`:                `grep a#x`,
		`A=1 env`:                 `A=1 env`,
		`echo a`:                  `echo a`,
		`ls ~ *.txt`:              `ls ~ *.txt`,
		"grep 'caf\xe9' | cat":    "grep 'caf\xe9' ⇒ [cat]",
		"sort |\n uniq -c >out":   `[sort] ⇒ uniq -c >out`,
		`grep 'a|b' | wc | cat`:   `[grep·a|b] ⇒ [wc] ⇒ [cat]`,
		`a | b && c`:              `a | b && c`,
		`a; b | c`:                `a; b | c`,
		`! a | b`:                 `! a | b`,
		"a <<E | b\nx\nE":         "a <<E | b\nx\nE",
	} {
		command, err := Parse(line)
		var stages []string
		for _, s := range command.stages {
			if s.plain {
				s.text = "[" + strings.Join(s.words, "·") + "]"
			}
			stages = append(stages, s.text)
		}
		if got := strings.Join(stages, " ⇒ "); err != nil || got != want {
			t.Errorf("Parse(%q) = %q, %v; want %q", line, got, err, want)
		}
	}
	for _, line := range []string{"", " ", "# comment", "awk '{", "a |", "(a"} {
		if _, err := Parse(line); err == nil {
			t.Errorf("Parse(%q) succeeded", line)
		}
	}
}

func TestPlainWordsAreTheShells(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"a", "=", "-", " ", " ", "'", "'", `"`, `"`, "#", `\`, "\t", "%", ",", "é", "*", "~", "\r"}
	var script, want strings.Builder
	plain := 0
	for range 30_000 {
		line := "show "
		for range random.IntN(8) {
			line += pieces[random.IntN(len(pieces))]
		}
		if command, err := Parse(line); err == nil && command.stages[0].plain {
			plain++
			script.WriteString(line + "\n")
			want.WriteString("<" + strings.Join(command.stages[0].words, "><") + ">\n")
		}
	}
	shell := exec.Command("sh")
	shell.Stdin = strings.NewReader("show() { printf '<%s>' show \"$@\"; echo; }\n" + script.String())
	got, err := shell.Output()
	if err != nil || plain < 1000 {
		t.Fatalf("%d plain commands, error %v", plain, err)
	}
	lines, wanted := strings.Split(script.String(), "\n"), strings.Split(want.String(), "\n")
	for i, words := range strings.Split(string(got), "\n") {
		if words != wanted[i] {
			t.Fatalf("%q is %q to sh, but %q to Parse", lines[i], words, wanted[i])
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, line := range []string{`a 'b c' "d" | e -f=g`, "a \\\n b", "a <<E\nE", `A=1 b "$c" # d`, "a \xff | b;", "`a | b`"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		command, _ := Parse(line)
		for _, s := range command.stages {
			if !strings.Contains(line, s.text) {
				t.Fatalf("stage %q is no part of the line", s.text)
			}
			if !s.plain || strings.ContainsAny(s.text, "\r\x00") {
				continue // The reference drops those bytes.
			}
			var want []string
			for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(s.text)) {
				if err != nil {
					t.Fatal(err)
				}
				field, _ := expand.Literal(nil, word)
				want = append(want, field)
			}
			if len(s.words) == 0 || !slices.Equal(s.words, want) {
				t.Fatalf("words %q, want %q", s.words, want)
			}
		}
	})
}
