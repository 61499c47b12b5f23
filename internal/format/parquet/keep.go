package parquet

import (
	"fmt"
	"strings"
)

// HiveNull is the value in the name of the folder that Hive, Spark, pyarrow and DuckDB write for a null.
const HiveNull = "__HIVE_DEFAULT_PARTITION__"

// Members returns the columns that take back the JSON which a layout prints of a file's rows.
func (s Schema) Members(layout Layout) (_ Members, err error) {
	defer catch(&err)
	b := builder{Layout: layout, shared: &shared{}}
	return memberOf(b.row(s), "", 0).Members, nil
}

// memberOf is given the definition level at which what holds the item is present.
func memberOf(it *item, name string, within uint32) *Member {
	m := &Member{Name: name, Required: it.defined == within}
	switch it.kind {
	case scalarItem:
		m.Type = scalarTypeOf(it.lead.leaf)
	case variantItem:
		m.Type = "json"
	case arrayItem:
		m.Type, m.Members = listType, Members{memberOf(it.children[0], "element", it.filled)}
	case mappingItem:
		m.Type, m.Members = mapType, Members{memberOf(it.children[0], "key", it.filled), memberOf(it.children[1], "value", it.filled)}
	case constantItem:
		m.Type, m.Required = "string", false
		if it.constant.IsNull {
			m.Type = nullType
		} else if it.constant.IsNumber {
			m.Type = "long"
		}
	default:
		m.Type = structType
		for _, child := range it.children {
			if child.kind != hiddenItem {
				m.Members = append(m.Members, memberOf(child, child.name, it.defined))
			}
		}
	}
	return m
}

// Merge returns columns that hold the rows of both, matched by name. It changes its operands, and
// fails where they give one column two types.
func (m Members) Merge(other Members) (_ Members, err error) {
	defer catch(&err)
	return mergeMembers(m, other, nil, func(path []string, a, b *Member) string {
		fail(fmt.Errorf("column %q is %s, and in an earlier input %s", strings.Join(path, "."), b.fullType(), a.fullType()))
		return ""
	}), nil
}

// A widener returns a scalar type for the values of two that differ.
type widener func(path []string, a, b *Member) string

func mergeMembers(members, others Members, path []string, widen widener) Members {
	unmatched := make(map[string]*Member, len(members))
	for _, m := range members {
		unmatched[m.Name] = m
	}
	for _, other := range others {
		if m := unmatched[other.Name]; m != nil {
			m.merge(other, append(path, m.Name), widen)
			delete(unmatched, m.Name)
		} else {
			members, other.Required = append(members, other), false
		}
	}
	for _, m := range unmatched {
		m.Required = false
	}
	return members
}

func (m *Member) merge(other *Member, path []string, widen widener) {
	m.Required = m.Required && other.Required
	switch {
	case other.Type == nullType:
	case m.Type == nullType:
		m.Type, m.Members = other.Type, other.Members
	case m.Type == other.Type:
		m.Members = mergeMembers(m.Members, other.Members, path, widen)
	default:
		m.Type, m.Members = widen(path, m, other), nil
	}
}
