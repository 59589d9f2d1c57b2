package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

func parse(text []byte) *document {
	d := &document{lines: map[string]int{}, values: spareValues + valuesPerByte*len(text)}
	decoder := yaml.NewDecoder(bytes.NewReader(joinSurrogates(text)))
	var root, second yaml.Node
	switch err := decoder.Decode(&root); {
	case errors.Is(err, io.EOF):
		return refuse(1, "the file is empty: start it with `version: 1`")
	case err != nil:
		return refuseSyntax(err, text)
	case root.Content[0].Kind != yaml.MappingNode:
		return refuse(root.Content[0].Line, "the file must be a set of fields, starting with `version: 1`")
	}
	switch err := decoder.Decode(&second); {
	case errors.Is(err, io.EOF):
	case err != nil:
		return refuseSyntax(err, text)
	case second.Content[0].ShortTag() != "!!null":
		d.fail(second.Line, "", "a second document starts here: remove the --- and join the two")
	}
	if d.write(root.Content[0], "", 0); d.tooBig {
		return refuse(1, "the file is too large or too deep, once its aliases are written out")
	}
	return d
}

func refuse(line int, detail string) *document {
	return &document{mistakes: []Mistake{{Line: max(line, 1), Detail: detail}}}
}

// The parser quotes an alias that it does not know, which may be a password that starts with a star.
var quotedName = regexp.MustCompile(`'[^' ]{2,}' `)

func refuseSyntax(err error, text []byte) *document {
	syntax, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return refuse(1, "this is not YAML")
	}
	if syntax.Stage == yaml.ReaderStage {
		bad := bytes.IndexFunc(text, func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) })
		return refuse(1+bytes.Count(text[:max(bad, 0)], []byte("\n")), "this line has a byte that is not text: save the file as UTF-8")
	}
	detail := "this is not YAML: " + quotedName.ReplaceAllString(syntax.Message, "")
	if syntax.ContextMsg != "" {
		detail += fmt.Sprintf(" (%s that starts on line %d)", syntax.ContextMsg, syntax.ContextMark.Line)
	}
	if before, _, found := bytes.Cut(text, []byte("\u00a0")); found {
		detail += fmt.Sprintf(". Line %d has a no-break space, as text copied from a web page may, which YAML does not count as a space", 1+bytes.Count(before, []byte("\n")))
	}
	return refuse(syntax.Mark.Line, detail+". Indent with spaces, and put quotes around values such as \"*\" and \"pull:\"")
}

var escapes = regexp.MustCompile(`(?i)\\\\|\\ud[89ab]..\\ud[c-f]..`)

// joinSurrogates writes out JSON's two-part escapes, as for an emoji, which YAML lacks.
func joinSurrogates(text []byte) []byte {
	if !json.Valid(bytes.TrimPrefix(text, []byte("\ufeff"))) {
		return text
	}
	return escapes.ReplaceAllFunc(text, func(escape []byte) []byte {
		var character string
		if json.Unmarshal(fmt.Appendf(nil, `"%s"`, escape), &character) != nil || character == `\` {
			return escape
		}
		return []byte(character)
	})
}
