package console

import (
	"fmt"
	"html/template"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

var functions = template.FuncMap{
	"count": count, "size": size, "millis": millis, "seconds": seconds, "percent": percent,
	"time": timeTag, "sentence": sentence, "words": words, "badge": badge, "tone": tone,
	"icon": icon, "json": highlight, "settings": settings, "join": strings.Join,
	"verb": verb, "noun": noun, "duration": duration,
	"bytes": func(text string) []byte { return []byte(text) },
	"list":  func(items ...string) []string { return items },
}

const noValue = "–"

func count(n int64) string {
	text := strconv.FormatInt(n, 10)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// noun gives a plural as it is, or its singular after 1.
func noun(n int64, plural string) string {
	if n != 1 {
		return plural
	} else if stem, ok := strings.CutSuffix(plural, "ies"); ok {
		return stem + "y"
	}
	return strings.TrimSuffix(plural, "s")
}

// short writes a number to about three digits.
func short(n float64) string {
	scale := 1.0
	if n < 1 {
		scale = 100
	} else if n < 100 {
		scale = 10
	}
	return strconv.FormatFloat(math.Round(n*scale)/scale, 'f', -1, 64)
}

func size(bytes int64) string {
	n, units := float64(bytes), []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for ; n >= 1024 && len(units) > 1; units = units[1:] {
		n /= 1024
	}
	return short(n) + " " + units[0]
}

func duration(ms float64) string {
	switch d := time.Duration(ms * float64(time.Millisecond)); {
	case d < time.Second:
		return short(ms) + " ms"
	case d < 5*time.Minute:
		return short(d.Seconds()) + " s"
	case d < 2*time.Hour:
		return short(d.Minutes()) + " min"
	case d < 48*time.Hour:
		return short(d.Hours()) + " h"
	default:
		return short(d.Hours()/24) + " days"
	}
}

func millis(ms *float64) string {
	if ms == nil {
		return noValue
	}
	return duration(*ms)
}

func seconds(s *float64) string {
	if s == nil {
		return noValue
	}
	return duration(*s * 1000)
}

// percent rounds down, so that 100% means no failure at all.
func percent(share *float64) string {
	if share == nil {
		return noValue
	}
	return strconv.FormatFloat(math.Floor(*share*1000+1e-9)/10, 'f', -1, 64) + "%"
}

// timeTag writes a time in UTC, which the script puts in the reader's zone: as full, ago, clock, minute or day.
func timeTag(style string, t time.Time) template.HTML {
	if t.IsZero() {
		return noValue
	}
	layout := "Jan 2, 15:04:05 UTC"
	switch style {
	case "minute":
		layout = "15:04"
	case "day":
		layout = "Jan 2"
	}
	return template.HTML(fmt.Sprintf(`<time datetime="%s" data-style="%s">%s</time>`,
		t.UTC().Format("2006-01-02T15:04:05.000Z"), template.HTMLEscapeString(style), t.UTC().Format(layout)))
}

func sentence(text string) string {
	first, n := utf8.DecodeRuneInString(text)
	if n == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[n:]
}

// words makes a label of a name such as in_flight or http_503.
func words(name any) string {
	text := strings.ReplaceAll(fmt.Sprint(name), "_", " ")
	if status, ok := strings.CutPrefix(text, "http "); ok {
		return "HTTP " + status
	}
	return sentence(text)
}

var tones = map[string]string{
	"delivered": "good", "healthy": "good", "active": "good", "connected": "good", "finished": "good",
	"pending": "warn", "paused": "warn", "interrupted": "warn", "waiting": "warn", "dead_letters": "warn",
	"in_flight": "info", "running": "info", "connecting": "info",
	"dead": "bad", "failed": "bad", "failing": "bad", "rejected": "bad", "refusing": "bad", "circuit_open": "bad", "down": "bad", "stopped": "bad",
}

func tone(state any) string { return tones[fmt.Sprint(state)] }

func badge(state any) template.HTML {
	return template.HTML(`<span class="badge ` + tone(state) + `">` + template.HTMLEscapeString(words(state)) + `</span>`)
}
