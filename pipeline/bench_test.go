package pipeline_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/pipeline"
)

// pullRequest makes 25 KB with the shape of GitHub's pull_request event: three
// repositories and eleven users, mostly links, with what routes read near the end.
func pullRequest() []byte {
	links := func(base, names string) (members string) {
		for name := range strings.FieldsSeq(names) {
			members += fmt.Sprintf(`"%s_url":"https://api.github.com/%s/%[1]s{/id}",`, name, base)
		}
		return members
	}
	fields := func(value, names string) (members string) {
		for name := range strings.FieldsSeq(names) {
			members += fmt.Sprintf(`"%s":%s,`, name, value)
		}
		return members
	}
	user := `{"login":"octocat","id":21031067,"node_id":"MDQ6VXNlcjIxMDMxMDY3",` +
		links("users/octocat", "avatar html followers following gists starred subscriptions organizations repos events received_events") +
		`"email":"octocat@example.com","type":"User","site_admin":false}`
	repository := `{"id":186853002,"name":"hello-world","full_name":"octo-org/hello-world","owner":` + user + `,` +
		links("repos/octo-org/hello-world", `html forks keys collaborators teams hooks issue_events events assignees branches tags blobs
			git_tags git_refs trees statuses languages stargazers contributors subscribers subscription commits git_commits comments
			issue_comment contents compare merges archive downloads issues pulls milestones notifications labels releases deployments git ssh clone svn`) +
		fields(`"2026-05-15T15:19:25Z"`, "created_at updated_at pushed_at") + fields("null", "description homepage language mirror license") +
		fields("12", "size stargazers_count watchers_count forks_count open_issues_count forks open_issues watchers") +
		fields("false", "private fork has_issues has_projects has_downloads has_wiki has_pages archived disabled allow_forking is_template") +
		`"topics":["go","webhooks"],"visibility":"public","default_branch":"main"}`
	branch := `{"label":"octo-org:main","ref":"main","sha":"ec26c3e57ca3a959ca5aad62de7213c562f8c821","user":` + user + `,"repo":` + repository + `}`
	return []byte(`{"action":"opened","number":2,"pull_request":{` +
		links("repos/octo-org/hello-world/pulls/2", "html diff patch issue commits review_comments review_comment comments statuses") +
		`"state":"open","title":"Update the README","user":` + user + `,"assignee":` + user + `,"body":"` + strings.Repeat(`This \"simple\" change is ready.\r\n`, 60) + `",` +
		`"assignees":[` + user + `,` + user + `],"requested_reviewers":[` + user + `],"labels":[{"id":1,"name":"bug"}],"head":` + branch + `,"base":` + branch + `,` +
		fields("1", "comments review_comments commits additions deletions changed_files") + `"draft":false},"repository":` + repository + `,"sender":` + user + `}`)
}

// BenchmarkGitHub compares routing with one pass over the payload, and with decoding it.
func BenchmarkGitHub(b *testing.B) {
	raw := pullRequest()
	b.Logf("%d bytes", len(raw))
	run := func(name string, work func() error) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(raw)))
			b.ReportAllocs()
			for b.Loop() {
				if err := work(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	run("encoding-json", func() error { return json.Unmarshal(raw, new(any)) })
	run("validate", func() error { return payload.Validate(raw) })

	const when = `{"to":"x","types":["pull_request.*"],"when":[{"path":"pull_request.base.repo.default_branch","equals":"main"},
		{"path":"sender.type","in":["User","Bot"]},{"path":"repository.id","equals":%d}]%s}`
	const edit = `,"transform":[{"set":{"path":"meta.via","value":"hooklab"}},{"remove":"sender.email"},{"copy":{"from":"repository.name","to":"repo"}}]`
	var twenty []string
	for i := range 20 { // each fails, if it does, only at its last condition
		twenty = append(twenty, fmt.Sprintf(when, 186853002+i, edit))
	}
	plan := func(name string, texts ...string) {
		rs := routes(b, texts...)
		run(name, func() error { return planOne(raw, rs) })
	}
	plan("plain-route", `{"to":"x"}`)
	plan("three-conditions", fmt.Sprintf(when, 186853002, ""))
	plan("twenty-routes-and-a-transform", twenty...)
}

func planOne(raw []byte, rs []*pipeline.Route) error {
	deliveries, err := pipeline.Plan(&pipeline.Event{Type: "pull_request.opened", Body: payload.New(raw, "application/json", "", 0)}, rs)
	if err == nil && len(deliveries) != 1 {
		err = fmt.Errorf("%d deliveries", len(deliveries))
	}
	return err
}

// BenchmarkSize shows that a condition and a transform are linear in the body's size.
func BenchmarkSize(b *testing.B) {
	rs := routes(b, `{"to":"x","when":[{"path":"end","equals":true}],"transform":[{"remove":"items.0.sku"}]}`)
	const item = `{"sku":"A-1000","quantity":2,"price":19.99},`
	for _, size := range []int{100, 64 << 10, 1 << 20, 24 << 20} {
		raw := []byte(`{"items":[` + strings.Repeat(item, size/len(item)) + `{}],"end":true}`)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			b.SetBytes(int64(len(raw)))
			b.ReportAllocs()
			for b.Loop() {
				if err := planOne(raw, rs); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkManyPaths shows that a hundred conditions or operations cost little more than one, wherever they lead.
func BenchmarkManyPaths(b *testing.B) {
	var members strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&members, `"k%d":%[1]d,`, i)
	}
	items := `[` + strings.Repeat(`{"sku":"A-1000","quantity":2},`, 40_000) + `{}]`
	for _, shape := range []struct{ name, body, path string }{
		{"wide", `{` + members.String() + `"end":1}`, "k%d00"},
		{"long", `{"items":` + items + `}`, "items.%d00.sku"},
		{"nested", `{"entry":[{"changes":[{"value":{"items":` + items + `}}]}]}`, "entry.0.changes.0.value.f%d"},
	} {
		for _, count := range []int{1, 100} {
			var conditions, operations []string
			for i := range count {
				path := fmt.Sprintf(shape.path, 100+i)
				conditions = append(conditions, fmt.Sprintf(`{"path":%q,"not_equals":true}`, path))
				operations = append(operations, fmt.Sprintf(`{"set":{"path":%q,"value":true}}`, path))
			}
			for _, part := range [][2]string{{"when", strings.Join(conditions, ",")}, {"transform", strings.Join(operations, ",")}} {
				raw, rs := []byte(shape.body), routes(b, fmt.Sprintf(`{"to":"x",%q:[%s]}`, part[0], part[1]))
				b.Run(fmt.Sprintf("%s/%s/%d", shape.name, part[0], count), func(b *testing.B) {
					b.SetBytes(int64(len(raw)))
					for b.Loop() {
						if err := planOne(raw, rs); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		}
	}
}

// BenchmarkLargeValues has conditions on a long text with escapes, and on a long array.
func BenchmarkLargeValues(b *testing.B) {
	raw := []byte(`{"text":"` + strings.Repeat(`A line of a \"mail\" from the caf\u00e9, as senders write them.\r\n`, 10_000) +
		`","items":[` + strings.Repeat(`{"sku":"A-1000","quantity":2},`, 20_000) + `{}]}`)
	for name, condition := range map[string]string{"text": `{"path":"text","contains":"café"}`, "not-empty": `{"path":"items","not_equals":[]}`} {
		rs := routes(b, `{"to":"x","when":[`+condition+`]}`)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(raw)))
			for b.Loop() {
				if err := planOne(raw, rs); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
