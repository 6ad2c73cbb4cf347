"""Set the made-up papers of papers.toml as PDFs. Needs reportlab."""

import tomllib
from pathlib import Path

from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, SimpleDocTemplate

HERE = Path(__file__).parent
NOTICE = "MADE-UP SAMPLE FOR T4SE. NOT A REAL PAPER."

styles = getSampleStyleSheet()
for name, sections in tomllib.loads((HERE / "papers.toml").read_text("utf-8")).items():
    path = HERE / "papers" / f"{name}.pdf"
    path.parent.mkdir(parents=True, exist_ok=True)
    story = [Paragraph(sections.pop("title"), styles["Title"]), Paragraph(NOTICE, styles["Italic"])]
    for heading, text in sections.items():
        story += [Paragraph(heading, styles["Heading3"]), Paragraph(text, styles["Normal"])]
    SimpleDocTemplate(str(path), invariant=True).build(story)
