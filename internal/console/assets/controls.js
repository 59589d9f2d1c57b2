// The pointer and the keyboard: copying, confirming, shortcuts, and the values in charts.
'use strict';
{
  const root = document.documentElement;
  const on = (type, selector, handle) => addEventListener(type, event => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  });

  on('click', '[data-copy]', async button => {
    const source = button.previousElementSibling;
    try {
      // A frame on another site, or a page without TLS, has no clipboard.
      if (window !== top) throw new Error();
      await navigator.clipboard.writeText(source.textContent);
    } catch {
      getSelection().selectAllChildren(source);
      document.execCommand('copy');
    }
    button.dataset.copied = '';
    setTimeout(() => delete button.dataset.copied, 1500);
  });

  on('click', '[data-toggle-theme]', () => {
    const dark = root.dataset.theme ? root.dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
    localStorage.setItem('hooklab-theme', root.dataset.theme = dark ? 'light' : 'dark');
  });

  on('click', '[data-confirm]:not([data-armed])', (button, event) => {
    event.preventDefault();
    const label = button.textContent;
    button.dataset.armed = '';
    button.textContent = 'Confirm: ' + label.toLowerCase();
    button.addEventListener('blur', () => {
      delete button.dataset.armed;
      button.textContent = label;
    }, {once: true});
  });

  on('click', '.rows tbody tr', (row, event) => {
    if (!event.target.closest('a, button') && getSelection().isCollapsed) row.querySelector('.lead a')?.click();
  });
  on('change', '.filters select', select => select.form.requestSubmit());

  // A second click on a slow form would replay or rotate twice.
  on('submit', 'form[method=post]', (form, event) => {
    if (event.timeStamp - form.sentAt < 3000) event.preventDefault();
    else form.sentAt = event.timeStamp;
  });

  addEventListener('click', event => {
    for (const menu of document.querySelectorAll('.menu[open]')) menu.open = menu.contains(event.target);
  });

  let previousKey = '';
  addEventListener('keydown', event => {
    if (event.key === 'Escape') document.querySelector('.menu[open]')?.removeAttribute('open');
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches('input, select, textarea')) return;
    if (previousKey === 'g') {
      [...document.querySelectorAll('[data-key]')].find(link => link.dataset.key === event.key)?.click();
    } else if (event.key === '/') {
      event.preventDefault();
      const search = document.querySelector('.search input');
      if (search) search.focus();
      else if (!('portal' in root.dataset)) location.assign(document.querySelector('[data-key=e]').href + '#search');
    } else if (event.key === 'j' || event.key === 'k') {
      const links = [...document.querySelectorAll('.rows .lead a')];
      links[Math.max(0, links.indexOf(document.activeElement) + (event.key === 'j' ? 1 : -1))]?.focus();
    }
    previousKey = event.key;
  });

  const element = (name, properties, ...children) => {
    const made = Object.assign(document.createElement(name), properties);
    made.append(...children);
    return made;
  };
  const tip = element('div', {className: 'tip', role: 'status', hidden: true});
  const tipTime = new Intl.DateTimeFormat('en', {month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit', hourCycle: 'h23'});
  let tipStep;
  document.body.append(tip);

  function showTip(step) {
    tipStep = step;
    const values = step.dataset.values.split('|');
    const lines = [...step.closest('.chart').querySelectorAll('.legend li')]
      .map((item, i) => element('li', {className: item.className}, item.textContent, element('b', {}, values[i])));
    tip.replaceChildren(element('b', {}, tipTime.format(Number(step.dataset.at))), element('ul', {}, ...lines));
    tip.hidden = false;
    const box = step.getBoundingClientRect();
    tip.style.top = box.top + 'px';
    tip.style.left = (box.right + tip.offsetWidth + 24 < innerWidth ? box.right + 8 : box.left - tip.offsetWidth - 8) + 'px';
  }
  on('pointerover', '.plot rect', showTip);
  on('keydown', '.plot svg', (plot, event) => {
    const steps = [...plot.querySelectorAll('rect')];
    const move = {ArrowLeft: -1, ArrowRight: 1}[event.key];
    if (move) showTip(steps.includes(tipStep) ? steps.at((steps.indexOf(tipStep) + move) % steps.length) : steps.at(-1));
  });
  for (const type of ['pointerout', 'focusout', 'scroll']) addEventListener(type, () => tip.hidden = true);

  // On a phone the menu scrolls sideways. scrollIntoView would also move where Tab starts.
  const current = document.querySelector('.sidebar [aria-current]');
  if (current) current.parentElement.scrollLeft = current.offsetLeft - (innerWidth - current.offsetWidth) / 2;
}
