package web

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rivo/uniseg"

	"chatomata/automata"
	"chatomata/automata/phrases"
)

//go:embed assets templates
var embedded embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.ParseFS(embedded, "templates/*.html"))
})

// assetTypes does not rely on the system's table, which may call a script text.
var assetTypes = map[string]string{
	".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8",
	".html": "text/html; charset=utf-8", ".svg": "image/svg+xml",
}

const pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; "

// Listing is a published bot.
type Listing struct {
	ID string
	automata.Profile
	// Demo says that the bot's chat has a Config.Demo.
	Demo bool
}

// Title is what the bot is called on a page.
func (l Listing) Title() string { return cmp.Or(strings.TrimSpace(l.Name), l.ID) }

// Path is where to meet the bot, from the server's root.
func (l Listing) Path() string {
	if l.Demo {
		return "chat/" + l.ID + "/demo/"
	}
	return "chat/" + l.ID
}

// Initial stands in for an avatar.
func (l Listing) Initial() string {
	first, _, _, _ := uniseg.FirstGraphemeClusterInString(l.Title(), -1)
	return strings.ToUpper(first)
}

// view is what a template reads.
type view struct {
	book     phrases.Book
	Bot      Listing
	Bots     []Listing
	Commands []phrases.Command
	Settings string
}

func (v view) Say(key phrases.Key) string { return v.book.Say(key) }

// Lang is the language that the built-in words come out in.
func (v view) Lang() string {
	if strings.HasPrefix(v.book.Language, "zh") {
		return "zh-Hans"
	}
	return "en"
}

func (v view) write(w http.ResponseWriter, name string, ancestors []string) {
	w.Header().Set("Content-Type", assetTypes[".html"])
	w.Header().Set("Content-Security-Policy", pagePolicy+"frame-ancestors "+cmp.Or(strings.Join(ancestors, " "), "'none'"))
	_ = templates().ExecuteTemplate(w, name, v) // it fails only if the visitor has left
}

func (s server) suspended() bool { return s.config.Suspended != nil && s.config.Suspended() }

func (s server) profile() automata.Profile {
	if s.suspended() {
		return automata.Profile{}
	}
	return s.host.Profile()
}

func (s server) page(w http.ResponseWriter, r *http.Request) {
	bot, book := Listing{r.PathValue("bot"), s.profile(), s.config.Demo != nil}, s.book(r)
	sites := s.config.Sites
	if bot.Demo {
		sites = append(slices.Clip(sites), "'self'")
	}
	words := map[phrases.Key]string{}
	for _, key := range phrases.WebPage {
		words[key] = book.Say(key)
	}
	settings, _ := json.Marshal(map[string]any{ // plain text and numbers always encode
		"name": bot.Title(), "language": languageOf(r), "words": words, "sites": sites,
		"maxFiles": MaxFiles, "maxUpload": MaxUpload,
	})
	view{book: book, Bot: bot, Commands: phrases.Commands, Settings: string(settings)}.write(w, "chat.html", sites)
}

// Index serves the page that lists the published bots. It belongs at the root.
func Index(publicURL string, published func() []Listing) http.Handler {
	return guard(publicURL, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		view{book: phrases.Book{Language: languageOf(r)}, Bots: published()}.write(w, "index.html", nil)
	}))
}

// dropSlash redirects by a relative address, which stays right behind a proxy that adds a prefix.
func dropSlash(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Location", (&url.URL{Path: "../" + r.PathValue("bot"), RawQuery: r.URL.RawQuery}).String())
	w.WriteHeader(http.StatusFound)
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	serveStatic(w, r, embedded, "assets/"+r.PathValue("name"))
}

// serveEmbed lets any site import the module; only a listed one can use it.
func serveEmbed(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Access-Control-Allow-Origin", "*")
	serveStatic(w, r, embedded, "assets/embed.js")
}

func (s server) demo(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", pagePolicy+"frame-src 'self'; frame-ancestors 'none'")
	serveStatic(w, r, s.config.Demo, cmp.Or(r.PathValue("name"), "index.html"))
}

func serveStatic(w http.ResponseWriter, r *http.Request, files fs.FS, name string) {
	data, err := fs.ReadFile(files, name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", cmp.Or(assetTypes[path.Ext(name)], octets))
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(data)))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
}
