"""The local page that shows what Foreword knows.

`static/app.js` starts it. Each view is a folder beside that, entered at its `view.js`, and
`static/common` is what they share. The files are served as they are, with no build step.
"""
