package doctor

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/hooklab/hooklab/signature"
)

// Form is what a user typed into the offline page.
type Form struct {
	Provider, Secret, Token, URL, At, Entry string
	// Settings has one name=value a line.
	Settings string
	Saved    []byte
}

// Judge gives the verdict on the form's request, or says what is wrong with the form.
func (f Form) Judge(now time.Time) (Verdict, error) {
	c := signature.Config{Provider: f.Provider, VerificationToken: f.Token}
	if f.Secret != "" {
		c.Secrets = []string{f.Secret}
	}
	if err := ApplySettings(&c, strings.FieldsFunc(f.Settings, func(r rune) bool { return r == '\n' || r == '\r' })); err != nil {
		return Verdict{}, err
	}
	entry, err := strconv.Atoi(cmp.Or(f.Entry, "0"))
	if err != nil {
		return Verdict{}, errors.New("the entry is not a whole number")
	}
	if f.At != "" {
		seconds, err := strconv.ParseInt(f.At, 10, 64)
		if err != nil {
			return Verdict{}, errors.New("the time is not a whole number of seconds")
		}
		now = time.Unix(seconds, 0)
	}
	r, err := ParseSaved(f.Saved, entry)
	if err != nil {
		return Verdict{}, err
	}
	r.URL = cmp.Or(f.URL, r.URL)
	return Judge(c, r, now), nil
}
