//! The input, annotated with what each directive found.

use std::fmt::Write;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::source::Source;
use super::{Dump, DumpFilter, Options};

pub struct Annotation {
    /// The directive's kind and line, such as `next:12`.
    pub label: String,
    pub span: Range<usize>,
    /// The mark under the span's first byte.
    pub lead: char,
    pub note: String,
    pub is_error: bool,
}

/// Numbers the annotations of each directive that has several.
fn number_labels(annotations: &mut [Annotation]) {
    let mut totals = FxHashMap::<String, (usize, usize)>::default();
    for annotation in annotations.iter() {
        totals.entry(annotation.label.clone()).or_default().0 += 1;
    }
    for annotation in annotations {
        if let Some((2.., seen)) = totals.get_mut(&annotation.label) {
            let _ = write!(annotation.label, "'{seen}");
            *seen += 1;
        }
    }
}

pub fn render(
    mut annotations: Vec<Annotation>,
    checks: &Source,
    input: &Source,
    options: &Options,
) -> String {
    number_labels(&mut annotations);
    let filter = options.dump_filter.unwrap_or(match options.dump {
        Dump::Always => DumpFilter::All,
        _ => DumpFilter::Error,
    });
    let mut marks = vec![Vec::new(); input.line_count()];
    let mut shown = vec![filter == DumpFilter::All; input.line_count()];
    for annotation in &annotations {
        for (index, (line, mark)) in marks_of(annotation, input).enumerate() {
            marks[line].push((&annotation.label, mark));
            let is_wanted = match filter {
                DumpFilter::Error => index == 0 && annotation.is_error,
                DumpFilter::Annotation => index == 0,
                DumpFilter::AnnotationFull => true,
                DumpFilter::All => false,
            };
            if is_wanted {
                let last = line
                    .saturating_add(options.dump_context)
                    .min(shown.len() - 1);
                shown[line.saturating_sub(options.dump_context)..=last].fill(true);
            }
        }
    }
    // What follows the last newline is a line only if something points at it.
    let last = input.line_count() - 1;
    if input.line(last).is_empty() && marks[last].is_empty() {
        shown.pop();
    }

    let widest = annotations.iter().map(|it| it.label.len()).max();
    let width = widest.unwrap_or(0).max(shown.len().to_string().len()) + 3;
    let mut out = format!(
        "\nInput file: {}\nCheck file: {}\n\n-dump-input=help explains the following input dump.\n\n\
         Input was:\n<<<<<<\n",
        input.name, checks.name
    );
    let lines: Vec<_> = shown.into_iter().enumerate().collect();
    for run in lines.chunk_by(|a, b| a.1 == b.1) {
        if !run[0].1 && run.len() > 3 {
            out += &format!("{:>width$}\n", ".").repeat(3);
            continue;
        }
        for &(line, _) in run {
            let text = String::from_utf8_lossy(input.line(line)).replace('\n', " ");
            let _ = writeln!(out, "{:>width$}: {text}", line + 1);
            for (label, mark) in &marks[line] {
                let _ = writeln!(out, "{label:<width$}  {mark}");
            }
        }
    }
    out + ">>>>>>\n"
}

/// What goes under each line that an annotation covers.
fn marks_of(annotation: &Annotation, input: &Source) -> impl Iterator<Item = (usize, String)> {
    let span = &annotation.span;
    let (first, start) = input.position(span.start);
    let (last, end) = input.position(span.end.saturating_sub(1).max(span.start));
    (first..=last).map(move |line| {
        let length = input.line(line).len();
        let end = if line == last { end + 1 } else { length };
        if line != first {
            return (line, "~".repeat(end));
        }
        let tail = "~".repeat(end - start - 1);
        let mark = format!("{}{}{tail}", " ".repeat(start), annotation.lead);
        let padding = " ".repeat(length.saturating_sub(mark.len()));
        let noted = format!("{mark}{padding} {}", annotation.note);
        (line, noted.trim_end().into())
    })
}
