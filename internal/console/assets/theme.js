// This runs before the page is drawn, so that it never flashes in the other theme.
'use strict';
document.documentElement.dataset.scripted = '';
try {
  const theme = localStorage.getItem('hooklab-theme');
  if (theme && !('portal' in document.documentElement.dataset)) document.documentElement.dataset.theme = theme;
} catch {
  // Storage is off, and the system's theme stands.
}
