// Keeps a page up to date: times in the reader's zone, the parts marked data-live, and lists that go on.
'use strict';
{
  const root = document.documentElement;
  const pause = milliseconds => new Promise(resolve => setTimeout(resolve, milliseconds));
  const clock = {hour: '2-digit', minute: '2-digit', hourCycle: 'h23'};
  const day = {month: 'short', day: 'numeric'};
  const formats = Object.fromEntries(Object.entries({
    day, minute: clock, second: {...clock, second: '2-digit'}, dated: {...day, ...clock},
    full: {...day, ...clock, year: 'numeric', second: '2-digit'},
  }).map(([name, options]) => [name, new Intl.DateTimeFormat('en', options)]));
  const relative = new Intl.RelativeTimeFormat('en', {numeric: 'auto'});

  function written(at, style) {
    if (style === 'ago') {
      const seconds = (at - Date.now()) / 1000;
      const [unit, length] = [['day', 86400], ['hour', 3600], ['minute', 60]].find(([, n]) => Math.abs(seconds) >= n) ?? ['second', 1];
      return relative.format(Math.trunc(seconds / length), unit);
    }
    if (style === 'clock') style = at.toDateString() === new Date().toDateString() ? 'second' : 'dated';
    return formats[style].format(at);
  }

  function localise(page) {
    for (const time of page.querySelectorAll('time[data-style]')) {
      time.textContent = written(new Date(time.dateTime), time.dataset.style);
      time.title = time.dateTime;
    }
  }

  // The browser parses the page without running it, and no script here ever turns text into markup.
  function load(url) {
    return new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      request.open('GET', url);
      request.responseType = 'document';
      request.timeout = 30000;
      request.onerror = request.ontimeout = reject;
      request.onload = () => {
        if (request.status >= 500 || !request.response) return reject();
        localise(request.response);
        resolve(request.response);
      };
      request.send();
    });
  }

  // morph changes only what differs, so that focus, selections and scrolling survive.
  function morph(old, fresh) {
    if (old.isEqualNode(fresh) || old.matches?.('[data-armed]')) return;
    if (old.nodeType !== Node.ELEMENT_NODE) {
      old.nodeValue = fresh.nodeValue;
      return;
    }
    for (const {name} of [...old.attributes]) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
    for (const {name, value} of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    const wanted = new Set([...fresh.children].map(child => child.id));
    for (const child of [...old.children]) if (child.id && !wanted.has(child.id)) child.remove();
    let next = old.firstChild;
    for (const child of [...fresh.childNodes]) {
      // Only white space lies between rows, and it must not hide a row that is there already.
      while (child.id && next?.nodeType === Node.TEXT_NODE && !next.data.trim()) next = remove(next);
      if (next?.nodeName === child.nodeName && next.id === child.id) {
        morph(next, child);
        next = next.nextSibling;
      } else {
        if (child.nodeName === 'TR') child.dataset.new = '';
        old.insertBefore(child, next);
      }
    }
    while (next) next = remove(next);
  }

  function remove(node) {
    const next = node.nextSibling;
    node.remove();
    return next;
  }

  const toggle = document.querySelector('[data-toggle-live]');
  let live = true;
  function setLive(on) {
    live = on;
    toggle?.setAttribute('aria-pressed', on);
    if (toggle) toggle.textContent = on ? 'Live' : 'Paused';
  }
  toggle?.addEventListener('click', () => setLive(!live));

  // Rows must not move from under a pointer that is on its way to one.
  let pointedAt = 0;
  addEventListener('pointermove', event => {
    if (event.target.closest?.('[data-live] tbody')) pointedAt = Date.now();
  });

  async function refresh() {
    const page = await load(location.href);
    const parts = [...document.querySelectorAll('[data-live]')];
    // The session has ended, or the subject has gone: the page says which.
    if (!parts.some(part => page.getElementById(part.id))) return location.reload();
    for (const part of live && Date.now() - pointedAt > 1500 ? parts : []) {
      const fresh = page.getElementById(part.id);
      if (fresh) morph(part, fresh);
    }
  }

  // The wait grows with the time that an answer takes, so an open page costs a gateway little however busy it is.
  async function follow(wait) {
    while (document.querySelector('[data-live]')) {
      await pause(wait);
      if (!live || document.hidden) continue;
      const began = performance.now();
      const reached = await refresh().then(() => true, () => false);
      toggle?.toggleAttribute('data-offline', !reached);
      if (toggle && live) toggle.textContent = reached ? 'Live' : 'Offline';
      wait = Math.min(Math.max(2000, 20 * (performance.now() - began)), 15000);
    }
  }

  // A search looks at a bounded stretch for each request. This goes on until there is a page to read.
  async function showOlder() {
    const rows = document.querySelector('#list tbody');
    const enough = rows.children.length + 20;
    const focused = document.activeElement.matches('[data-more]');
    setLive(false);
    if (toggle) toggle.onclick = () => location.reload();
    for (let link, tries = 0; (link = document.querySelector('[data-more]')) && rows.children.length < enough && tries < 500 && !document.hidden; tries++) {
      link.textContent = 'Looking…';
      link.setAttribute('aria-busy', true);
      const began = performance.now();
      const page = await load(link.href).catch(() => null);
      await pause(Math.min(performance.now() - began, 500)); // which leaves the gateway half of the time
      if (!page?.getElementById('list')) return location.assign(link.href);
      rows.append(...page.querySelectorAll('#list tbody tr'));
      document.getElementById('more').replaceWith(page.getElementById('more') ?? (rows.children.length ? '' : page.querySelector('#list .empty') ?? ''));
    }
    if (focused) rows.children[Math.min(enough - 20, rows.children.length - 1)]?.querySelector('a')?.focus();
  }

  addEventListener('click', event => {
    const link = event.target.closest('[data-more]');
    if (link) event.preventDefault();
    if (link && !link.hasAttribute('aria-busy')) showOlder();
  });

  // A reload must neither send the form again nor repeat the notice.
  const query = new URLSearchParams(location.search);
  if ('posted' in root.dataset || query.has('done')) {
    query.delete('done');
    history.replaceState(null, '', root.dataset.self + (query.size && root.dataset.self === location.pathname ? '?' + query : ''));
  }
  localise(document);
  follow(700);
  if (document.querySelector('[data-short]') && !document.querySelector('#list[data-live] tbody tr')) showOlder();
}
