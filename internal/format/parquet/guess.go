package parquet

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// A Guess finds columns that would hold the records which it is shown.
type Guess struct {
	members Members
	// tests has a parser for each type that text is tried as.
	tests map[string]valueParser
}

// AddJSON takes a JSON object, and ignores any other line.
func (g *Guess) AddJSON(line []byte) {
	if m := g.ofDocument(line); m != nil && m.Type == structType {
		g.members = mergeMembers(g.members, m.Members, nil, widenTo("json"))
	}
}

// AddCells takes a row. Cells beyond the names get their numbers for names.
func (g *Guess) AddCells(names []string, cells []Cell) {
	var row Members
	for i, cell := range cells {
		m := &Member{Type: nullType}
		if len(cell.Text) > 0 {
			m.Type = g.ofText(cell.Text, "boolean", "long", "double")
		}
		if m.Type == "long" && bytes.ContainsAny(cell.Text, ".eE") {
			m.Type = "double"
		}
		if nested := g.ofDocument(cell.Text); nested != nil && nested.Members != nil {
			m = nested
		}
		if m.Name = "c" + strconv.Itoa(i+1); i < len(names) {
			m.Name = names[i]
		}
		row = append(row, m)
	}
	g.members = mergeMembers(g.members, row, nil, widenTo("string"))
}

// Members returns nil if no record has had any.
func (g *Guess) Members() Members {
	settleUnknown(g.members)
	return g.members
}

func settleUnknown(members Members) {
	for _, m := range members {
		if m.Type == nullType {
			m.Type = "string"
		} else if m.Type == structType && m.Members == nil {
			m.Type = "json"
		}
		settleUnknown(m.Members)
	}
}

// widenTo returns a widener that falls back on the given type.
func widenTo(anything string) widener {
	numbers := []string{"long", "decimal(38,0)", "double"}
	texts := []string{"string", "date", "timestamp", "timestamp(9)", "timestamptz", "timestamptz(9)"}
	return func(_ []string, a, b *Member) string {
		switch first, second := slices.Index(numbers, a.Type), slices.Index(numbers, b.Type); {
		case first >= 0 && second >= 0:
			return numbers[max(first, second)]
		case strings.TrimSuffix(a.Type, "(9)") == strings.TrimSuffix(b.Type, "(9)"):
			return max(a.Type, b.Type)
		case slices.Contains(texts, a.Type) && slices.Contains(texts, b.Type):
			return "string"
		}
		return anything
	}
}

// ofText returns the first type that the text fits, of those given and those of times.
func (g *Guess) ofText(text []byte, first ...string) string {
	digits := bytes.TrimPrefix(text, []byte("-"))
	if len(digits) > 1 && digits[0] == '0' && isDigit(digits[1]) {
		return "string" // A postcode or the like would lose its zeros.
	}
	if g.tests == nil {
		g.tests = map[string]valueParser{}
	}
	for _, name := range append(first, "date", "timestamp", "timestamp(9)", "timestamptz", "timestamptz(9)") {
		if g.tests[name] == nil {
			leaf, _ := leafOf(name)
			g.tests[name] = parserOf(&leaf)
		}
		if _, why := g.tests[name](nil, text); why != "" {
			continue
		}
		if name == "double" && len(digits) <= 38 && len(bytes.TrimLeft(digits, "0123456789")) == 0 {
			return "decimal(38,0)"
		}
		return name
	}
	return "string"
}

// ofDocument returns nil for text that is not JSON.
func (g *Guess) ofDocument(text []byte) *Member {
	if !json.Valid(text) {
		return nil
	}
	tokens := json.NewDecoder(bytes.NewReader(text))
	tokens.UseNumber()
	return g.ofValue(tokens, "")
}

// ofValue reads valid JSON, so no token has an error.
func (g *Guess) ofValue(tokens *json.Decoder, name string) *Member {
	m := &Member{Name: name, Type: nullType}
	token, _ := tokens.Token()
	switch token := token.(type) {
	case bool:
		m.Type = "boolean"
	case json.Number:
		if m.Type = "double"; !strings.ContainsAny(token.String(), ".eE") {
			m.Type = g.ofText([]byte(token), "long", "double")
		}
	case string:
		m.Type = g.ofText([]byte(token))
	case json.Delim:
		if m.Type = structType; token == '[' {
			m.Type, m.Members = listType, Members{{Name: "element", Type: nullType}}
		}
		for tokens.More() {
			if m.Type == listType {
				m.Members[0].merge(g.ofValue(tokens, "element"), nil, widenTo("json"))
				continue
			}
			key, _ := tokens.Token()
			m.Members = append(m.Members, g.ofValue(tokens, key.(string)))
		}
		_, _ = tokens.Token()
	}
	return m
}
