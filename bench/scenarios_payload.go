package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strings"
)

var payloadScenarios = []scenario{
	{"routing", "GitHub pull request events of 25 KB; of 20 routes, the last matches", saturationColumns, []variant{
		{"one plain route", gateway(oneEndpoint, traffic{load: pullRequests(nil)})},
		{"20 routes and a transform", gateway(twentyRoutes, traffic{load: pullRequests(transformed)})},
	}},
	{"sizes", "published bodies from 100 B to 25 MiB", []metric{deliveryRate, byteRate, cpuEach, peakMemory}, []variant{
		{"100 B", sized(100, standardEvents, 64)},
		{"64 KiB", sized(64<<10, 3000, 64)},
		{"1 MiB", sized(1<<20, 200, 16)},
		{"25 MiB", sized(25<<20, 8, 2)},
	}},
}

func sized(size, events, conns int) round {
	return gateway(oneEndpoint, traffic{load: load{body: bodyOfSize(size), events: events, conns: conns}})
}

// Every route matches by type and by its first two conditions, so each has to look far into the body.
const twentyRoutes = `
endpoints:
  - {name: out, url: "{{.URL}}/0"}
  - {name: other, url: "{{.URL}}/1"}
routes:{{range 19}}
  - name: team-{{.}}
    from: github
    to: other
    types: ["pull_request.*"]
    when:
      - {path: repository.owner.login, equals: example}
      - {path: sender.type, in: [User, Bot]}
      - {path: pull_request.head.ref, starts_with: team-{{.}}/}{{end}}
  - name: main
    from: github
    to: out
    types: [pull_request.opened]
    when:
      - {path: pull_request.base.ref, equals: main}
      - {path: pull_request.labels.0.name, contains: bug}
      - {path: repository.id, equals: 7615917337495251231}
    transform:
      - set: {path: meta.via, value: hooklab}
      - remove: sender.email
      - copy: {from: repository.name, to: repo}
`

const senderEmail = `"email":"author@example.com",`

// transformed is what the last of twentyRoutes should give.
func transformed(body []byte) []byte {
	body = bytes.Replace(body, []byte(senderEmail), nil, 1)
	return append(body[:len(body)-1], `,"meta":{"via":"hooklab"},"repo":"widgets"}`...)
}

func pullRequests(arrives func([]byte) []byte) load {
	return load{github: true, eventType: "pull_request", events: 5000, body: pullRequest, arrives: arrives}
}

// pullRequest has the shape of GitHub's: three repositories and many accounts, mostly URLs, and a text with escapes.
func pullRequest() []byte {
	const size = 25_000
	branch := func(ref string) string {
		return fmt.Sprintf(`{"label":"example:%s","ref":"%[1]s","sha":"%.20x","user":%s,"repo":%s}`,
			ref, sha256.Sum256([]byte(ref)), account("example", ""), repository())
	}
	const format = `{"action":"opened","number":1347,"pull_request":{"node_id":"%s",%s"state":"open","title":"Retry uploads",` +
		`"user":%s,"body":"%s","closed_at":null,"labels":[{"id":208045946,"name":"bug","default":true}],"head":%s,"base":%s,` +
		`"draft":false,"additions":100,"deletions":3},"repository":%s,"sender":%s}`
	build := func(text string) []byte {
		return fmt.Appendf(nil, format, idMark, links("repos/example/widgets/pulls/1347", "html diff patch issue commits comments statuses"),
			account("author", ""), text, branch("fix/uploads"), branch("main"), repository(), account("author", senderEmail))
	}
	const line = `- Retries \"PUT\" after a reset \u2014 see the log.\r\n`
	return build(strings.Repeat(line, (size-len(build("")))/len(line)))
}

func account(login, more string) string {
	return fmt.Sprintf(`{"login":"%s","id":583231,"node_id":"MDQ6VXNlcjU4MzIzMQ==",%s%s"type":"User","site_admin":false}`, login, more,
		links("users/"+login, "avatar html followers following gists starred subscriptions organizations repos events received_events"))
}

func repository() string {
	return fmt.Sprintf(`{"id":7615917337495251231,"name":"widgets","full_name":"example/widgets","private":false,"owner":%s,%s`+
		`"created_at":"2021-01-26T19:01:12Z","homepage":null,"size":108,"stargazers_count":80,"language":"Go","has_issues":true,`+
		`"archived":false,"topics":["webhooks","go"],"visibility":"public","default_branch":"main"}`, account("example", ""),
		links("repos/example/widgets", `html forks keys collaborators teams hooks issue_events events assignees branches tags blobs
			git_tags git_refs trees statuses languages stargazers contributors subscribers subscription commits git_commits comments
			issue_comment contents compare merges archive downloads issues pulls milestones notifications labels releases deployments
			git ssh clone svn`))
}

func links(path, names string) string {
	var members strings.Builder
	for name := range strings.FieldsSeq(names) {
		fmt.Fprintf(&members, `"%s_url":"https://api.github.example/%s/%[1]s",`, name, path)
	}
	return members.String()
}
