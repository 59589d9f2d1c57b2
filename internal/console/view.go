package console

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/model"
)

//go:embed assets templates
var files embed.FS

// templates are parsed at the first visit, so that no other command pays for them.
var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("layout.html").Funcs(functions).ParseFS(files, "templates/shared/*.html"))
	names, _ := fs.Glob(files, "templates/*.html")
	pages := map[string]*template.Template{}
	for _, name := range names {
		pages[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return pages
})

// assetVersion changes with any asset, so that browsers may keep them for good.
var assetVersion = sync.OnceValue(func() string {
	digest := sha256.New()
	names, _ := fs.Glob(files, "assets/*")
	for _, name := range names {
		content, _ := files.ReadFile(name)
		digest.Write(content)
	}
	return fmt.Sprintf("%.6x", digest.Sum(nil))
})

// The system's own table of types may be missing or wrong, and browsers are told not to guess.
var assetTypes = map[string]string{".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	content, err := files.ReadFile("assets/" + r.PathValue("name"))
	if err != nil {
		http.NotFound(w, r)
		return
	}
	if r.URL.RawQuery == assetVersion() {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	w.Header().Set("Content-Type", assetTypes[path.Ext(r.URL.Path)])
	w.Header().Set("X-Content-Type-Options", "nosniff")
	_, _ = w.Write(content)
}

// view is what every template is given.
type view struct {
	*request
	Title string
	Data  any
}

// With gives the view for a shared template.
func (v view) With(data any) view {
	v.Data = data
	return v
}

// Asset gives an asset's URL.
func (v view) Asset(name string) string {
	return v.Site.Path + "/assets/" + name + "?" + assetVersion()
}

// Can says whether to offer what needs a role. The service decides all the same.
func (v view) Can(role catalog.Role) bool {
	return v.service.Authorize(v.Caller, v.Tenant, manage.Access{Role: role, Consumers: role != catalog.RoleOwner || !v.Caller.NoSecrets}) == nil
}

// Link is this page with one parameter changed.
func (v view) Link(name string, value any) string {
	query := maps.Clone(v.query)
	query.Del("cursor")
	query.Del("done")
	if query.Del(name); fmt.Sprint(value) != "" {
		query.Set(name, fmt.Sprint(value))
	}
	return v.Self + queryString(query)
}

// Here is this page with its filters.
func (v view) Here() string { return v.Link("done", "") }

// Filtered says whether a list has any filter.
func (v view) Filtered() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(v.query)), func(name string) bool { return name != "done" && v.Param(name) != "" })
}

// Reached says how far back in time a list has looked.
func (v view) Reached(next manage.Cursor) template.HTML {
	id, _ := model.ParseID("", string(next))
	return timeTag("full", id.Time())
}

// Tenants is the start of the operator's list, for the switcher.
func (v view) Tenants() ([]catalog.TenantView, error) {
	page, err := v.service.Tenants(v.Caller, manage.Paging{Limit: 12})
	return page.Items, err
}

// notices are named in a URL, which therefore cannot put words of its own on a page.
var notices = map[string]string{
	"saved": "Saved.", "deleted": "Deleted.", "paused": "Paused.", "resumed": "Resumed.", "revoked": "Revoked.",
	"retried": "Sent again.", "replayed": "Replayed with today's routes.", "unrouted": "No route takes this event, so nothing was sent.",
	"tested": "A test event is on its way.", "signed-out": "You are signed out.",
	"cancelled": "Cancelled.", "discarded": "Discarded.", "erased": "Erased.", "stopped": "Stopped. What was done stays done.",
}

// Notice says what the last action did.
func (v view) Notice() string { return notices[v.Param("done")] }

type menuItem struct {
	Path, Label string
	// Group starts a new part of the menu. Key opens the page after g.
	Group, Key string
	Current    bool
}

var (
	consoleMenu = []menuItem{
		{Path: "overview", Label: "Overview", Key: "o"},
		{Path: "events", Label: "Events", Key: "e"},
		{Path: "deliveries", Label: "Deliveries", Key: "d"},
		{Path: "dead-letters", Label: "Dead letters", Key: "l"},
		{Path: "sources", Label: "Sources", Key: "s", Group: "Connect"},
		{Path: "routes", Label: "Routes", Key: "r"},
		{Path: "endpoints", Label: "Endpoints", Key: "n"},
		{Path: "contracts", Label: "Contracts", Key: "c"},
		{Path: "consumers", Label: "Portal", Key: "p", Group: "Manage"},
		{Path: "tokens", Label: "Tokens", Key: "t"},
		{Path: "quota", Label: "Quota", Key: "q"},
		{Path: "audit", Label: "Audit log", Key: "a"},
	}
	portalMenu = []menuItem{{Path: "endpoints", Label: "Endpoints"}, {Path: "deliveries", Label: "Deliveries"}, {Path: "catalogue", Label: "Event types"}}
	// menuParents are the items of pages that have none of their own.
	menuParents = map[string]string{"": "endpoints", "start": "overview", "tester": "routes", "bulk": "dead-letters", "jobs": "dead-letters"}
)

// Menu gives the pages that the caller may open.
func (v view) Menu() []menuItem {
	menu := slices.Clone(consoleMenu)
	if v.Portal != nil {
		menu = slices.Clone(portalMenu)
	}
	section, rest, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(v.Self, v.Base), "/"), "/")
	if section == "new" {
		section = rest + "s"
	}
	for i, item := range menu {
		menu[i].Current = item.Path == section || item.Path == menuParents[section]
	}
	return slices.DeleteFunc(menu, func(item menuItem) bool { return item.Path == "tokens" && !v.Can(catalog.RoleOwner) })
}
