package source

import (
	"bytes"
	"encoding/json"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

type file struct {
	name   string
	text   []byte
	values int
	// marks holds the line and column at intervals, so that finding a position
	// costs the same anywhere in a large file.
	marks []mark
}

type mark struct{ offset, line, column int }

const markEvery = 4096

func newFile(name string, text []byte) *file {
	f := &file{name: name, text: text, marks: []mark{{0, 1, 1}}}
	for offset := markEvery; offset < len(text); offset += markEvery {
		f.marks = append(f.marks, f.advance(f.marks[len(f.marks)-1], offset))
	}
	return f
}

func (f *file) advance(m mark, offset int) mark {
	for _, c := range f.text[m.offset:offset] {
		if c == '\n' {
			m.line, m.column = m.line+1, 1
		} else if utf8.RuneStart(c) {
			m.column++
		}
	}
	m.offset = offset
	return m
}

// Place is a point in a file.
type Place struct {
	node *Node
	// inside is one more than a byte offset in the node's decoded string, or 0 for its start.
	inside int
}

// Place is where the node starts.
func (n *Node) Place() Place { return Place{node: n} }

// Inside is the place of a byte offset in the node's Text.
func (n *Node) Inside(offset int) Place { return Place{n, offset + 1} }

func (f *file) place(offset int) Place {
	return (&Node{file: f, offset: min(offset, len(f.text))}).Place()
}

// Position returns the file's name, and the line and column counted from 1.
func (p Place) Position() (name string, line, column int) {
	if p.node == nil {
		return "", 1, 1
	}
	f, offset := p.node.file, p.node.offset
	if p.inside > 0 && !p.node.made {
		offset += 1 + writtenLength(f.text[offset+1:], p.inside-1)
	}
	m := f.advance(f.marks[min(offset/markEvery, len(f.marks)-1)], offset)
	return f.name, m.line, m.column
}

// writtenLength counts the bytes of a string literal's inside that decode to its first n bytes.
func writtenLength(literal []byte, n int) int {
	at := 0
	for n > 0 {
		rest := literal[at:min(at+n, len(literal))]
		plain := bytes.IndexByte(rest, '\\')
		if plain < 0 {
			return at + len(rest)
		}
		at, n = at+plain, n-plain
		written, decoded := 2, 1
		if bytes.HasPrefix(literal[at:], []byte(`\u`)) {
			written, decoded = unicodeEscape(literal[at:])
		}
		at, n = at+written, n-decoded
	}
	return at
}

func unicodeEscape(literal []byte) (written, decoded int) {
	decode := func(length int) []rune {
		var text string
		_ = json.Unmarshal(slices.Concat([]byte{'"'}, literal[:min(length, len(literal))], []byte{'"'}), &text)
		return []rune(text)
	}
	if pair := decode(12); len(pair) == 1 && utf16.RuneLen(pair[0]) == 2 {
		return 12, 4
	}
	return 6, len(string(decode(6)))
}

// Within reports whether the place is in the string n.
func (p Place) Within(n *Node) bool { return p.node == n }
