//! The options that an engine lists under UCI. Most engines pass over any other in silence, and the
//! match would then measure something else than was meant.

/// An engine that floods its output lists no more than this.
const MOST_OPTIONS: usize = 1000;
const KEYWORDS: [&str; 6] = ["name", "type", "default", "min", "max", "var"];

#[derive(Default)]
pub(super) struct Options(Vec<Listed>);

/// The words after each keyword of an `option` line.
struct Listed(Vec<(&'static str, String)>);

impl Listed {
    fn all(&self, keyword: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(own, _)| *own == keyword).map(|(_, words)| words.as_str())
    }

    fn first(&self, keyword: &str) -> &str {
        self.all(keyword).next().unwrap_or("")
    }

    /// What a value must be, if `value` is not that.
    fn expected(&self, value: &str) -> Option<String> {
        let is = |word: &str| word.eq_ignore_ascii_case(value);
        let bound = |keyword| self.first(keyword).parse::<f64>().ok();
        match self.first("type") {
            "check" if !is("true") && !is("false") => Some("true or false".into()),
            "combo" if self.all("var").count() > 0 && !self.all("var").any(is) => {
                Some(format!("one of {}", Vec::from_iter(self.all("var")).join(", ")))
            }
            "spin" => {
                let range = bound("min").unwrap_or(f64::MIN)..=bound("max").unwrap_or(f64::MAX);
                let fits =
                    value.parse::<i128>().is_ok_and(|number| range.contains(&(number as f64)));
                let ends = [("from", self.first("min")), ("up to", self.first("max"))];
                let ends = ends.iter().filter(|(_, end)| !end.is_empty());
                let ends = String::from_iter(ends.map(|(word, end)| format!(" {word} {end}")));
                (!fits).then(|| format!("a whole number{ends}"))
            }
            _ => None,
        }
    }
}

impl Options {
    /// Takes any line that the engine has printed.
    pub(super) fn hear(&mut self, line: &str) {
        let mut words = line.split_whitespace();
        if words.next() != Some("option") || self.0.len() == MOST_OPTIONS {
            return;
        }
        let mut parts: Vec<(&'static str, String)> = Vec::new();
        for word in words {
            // A name may have any word in it but `type`.
            let is_in_name = matches!(parts[..], [("name", _)]) && word != "type";
            match (
                KEYWORDS.into_iter().find(|&keyword| keyword == word && !is_in_name),
                parts.last_mut(),
            ) {
                (Some(keyword), _) => parts.push((keyword, String::new())),
                (None, Some((_, text))) if text.is_empty() => *text += word,
                (None, Some((_, text))) => *text += &format!(" {word}"),
                (None, None) => {}
            }
        }
        self.0.push(Listed(parts));
    }

    /// Of a `NAME=VALUE`.
    pub(super) fn check(&self, option: &str) -> Result<(), String> {
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let Some(listed) =
            self.0.iter().find(|listed| listed.first("name").eq_ignore_ascii_case(name.trim()))
        else {
            let names = Vec::from_iter(self.0.iter().map(|listed| listed.first("name")));
            let known = if names.is_empty() {
                "it lists none".into()
            } else {
                format!("it has {}", names.join(", "))
            };
            return Err(format!("it has no option {name}; {known}"));
        };
        match listed.expected(value.trim()) {
            Some(expected) => Err(format!("its option {name} must be {expected}, not '{value}'")),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_option_must_be_listed_and_its_value_in_range() {
        let mut options = Options::default();
        for line in [
            "id name option",
            "option name Move Overhead max type spin default 10 min -5 max 500",
            "option name Ponder type check default false",
            "option name Style type combo default Solid var Solid var Very Risky",
            "option name Book type string default <empty>",
        ] {
            options.hear(line);
        }
        for fine in ["move overhead MAX=-5", "Ponder=True", "Style=very risky", "Book=a=b"] {
            assert_eq!(options.check(fine), Ok(()));
        }
        for (wrong, reason) in [
            ("Move Overhead max=501", "a whole number from -5 up to 500"),
            ("Move Overhead max=1.5", "a whole number"),
            ("Ponder=1", "true or false"),
            ("Style=Very", "one of Solid, Very Risky"),
            ("Hash=1", "no option Hash; it has Move Overhead max, Ponder, Style, Book"),
        ] {
            assert!(options.check(wrong).unwrap_err().contains(reason), "{wrong}");
        }
    }
}
