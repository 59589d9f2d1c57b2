package cli

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hooklab/hooklab/internal/doctor"
	"github.com/hooklab/hooklab/internal/secret"
	"github.com/hooklab/hooklab/signature"
)

// schemeFlags are what sign, send, verify and report have in common.
type schemeFlags struct {
	provider, tokenEnv, method, url string
	secretEnvs, settings, headers   []string
	at                              int64
	untrimmed                       bool // for the doctor, which must see a secret as the user's app does
}

func (f *schemeFlags) register(cmd *cobra.Command, urlHelp string) {
	flags := cmd.Flags()
	flags.StringVar(&f.provider, "provider", "", "whose scheme to use: "+strings.Join(signature.Providers(), ", ")+" or svix")
	flags.StringArrayVar(&f.secretEnvs, "secret-env", nil, "the variable that holds the secret; repeat it while rotating, newest first")
	flags.StringVar(&f.tokenEnv, "verification-token-env", "", "the variable that holds Feishu's or Meta's Verification Token")
	flags.StringArrayVar(&f.settings, "set", nil, "a setting of hmac or token, as name=value; repeatable")
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "a header of the request, as 'Name: value'; repeatable")
	flags.StringVar(&f.method, "method", "", "the request's method (default POST)")
	flags.StringVar(&f.url, "url", "", urlHelp)
	flags.Int64Var(&f.at, "at", 0, "the time, in Unix seconds (default now)")
	_ = cmd.MarkFlagRequired("provider") // it was just defined
	cmd.MarkFlagsOneRequired("secret-env", "verification-token-env")
}

const maxUnixSeconds = 1e11

func (f *schemeFlags) config() (c signature.Config, err error) {
	c.Provider = f.provider
	if f.at < 0 || f.at > maxUnixSeconds {
		return c, usagef("--at is in Unix seconds, such as 1790000000, not milliseconds")
	}
	if c.Provider != "svix" && !slices.Contains(signature.Providers(), c.Provider) {
		return c, usagef("unknown provider %q: use one of %s", c.Provider, strings.Join(signature.Providers(), ", "))
	}
	if err := doctor.ApplySettings(&c, f.settings); err != nil {
		return c, usageError{err}
	}
	c.Secrets = make([]string, len(f.secretEnvs))
	for i, name := range f.secretEnvs {
		if c.Secrets[i], err = f.secretInVariable("--secret-env", name); err != nil {
			return c, err
		}
	}
	if f.tokenEnv != "" {
		c.VerificationToken, err = f.secretInVariable("--verification-token-env", f.tokenEnv)
	}
	return c, err
}

var usualVariableName = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)

func (f *schemeFlags) secretInVariable(flag, name string) (string, error) {
	value := os.Getenv(name)
	if !f.untrimmed {
		value = secret.Trim(value)
	}
	switch {
	case value != "":
		return value, nil
	case usualVariableName.MatchString(name):
		return "", usagef("%s: the variable %s is not set, or is empty", flag, name)
	}
	// What was given may be the secret itself, so it is not repeated.
	return "", usagef("%s: no variable of that name is set; give the variable's name, not the secret", flag)
}

func (f *schemeFlags) now(cmd *cobra.Command) time.Time {
	if cmd.Flags().Changed("at") {
		return time.Unix(f.at, 0)
	}
	return time.Now()
}

// headerList also takes several lines in one flag, as in --header "$(hooklab sign …)".
func (f *schemeFlags) headerList() (list []signature.Header, err error) {
	for line := range strings.Lines(strings.Join(f.headers, "\n")) {
		name, value, ok := strings.Cut(strings.TrimSpace(line), ":")
		switch {
		case name == "" && !ok:
		case name == "" || !ok || strings.ContainsAny(name, " \t"):
			return nil, usagef("--header: header number %d is not 'Name: value'", len(list)+1)
		default:
			list = append(list, signature.Header{Name: name, Value: strings.TrimSpace(value)})
		}
	}
	return list, nil
}
