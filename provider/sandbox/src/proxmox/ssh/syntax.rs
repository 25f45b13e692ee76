//! Parses as much of the shell's language as providers send. The rest is refused.

pub type Script = Vec<Alternatives>;
/// Pipelines joined by `||`.
pub type Alternatives = Vec<Vec<Command>>;
pub type Word = Vec<Piece>;
/// The error is the text at which the parser gave up.
type Parsed<T> = Result<T, String>;

/// Far deeper than any real script, and far short of the end of the stack.
const DEEPEST: u32 = 32;

#[derive(Clone)]
pub enum Command {
    Simple {
        words: Vec<Word>,
        redirections: Vec<&'static str>,
    },
    /// Each condition with its branch. `else` has an empty condition.
    If(Vec<(Script, Script)>),
    Function(String, Script),
}

#[derive(Clone)]
pub struct Piece {
    pub part: Part,
    pub is_quoted: bool,
}

#[derive(Clone)]
pub enum Part {
    Text(String),
    Variable { name: String, fallback: String },
    Output(Script),
}

pub fn parse(text: &str) -> Parsed<Script> {
    let mut parser = Parser { rest: text, depth: 0 };
    let script = parser.script()?;
    if parser.rest.is_empty() { Ok(script) } else { parser.give_up() }
}

pub fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

struct Parser<'a> {
    rest: &'a str,
    depth: u32,
}

impl<'a> Parser<'a> {
    fn give_up<T>(&self) -> Parsed<T> {
        Err(self.rest.chars().take(30).collect())
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, fits: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) =
            self.rest.split_at(self.rest.find(|c| !fits(c)).unwrap_or(self.rest.len()));
        taken
    }

    fn eat_after_spaces(&mut self, token: &str) -> bool {
        self.take_while(|c| c == ' ');
        self.eat(token)
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat_after_spaces(token) { Ok(()) } else { self.give_up() }
    }

    fn script(&mut self) -> Parsed<Script> {
        self.depth += 1;
        let mut script = Vec::new();
        loop {
            self.take_while(|c| " ;\n".contains(c));
            let next = self.rest.split([' ', ';', '\n']).next().unwrap_or_default();
            if self.depth > DEEPEST {
                return self.give_up();
            }
            if ["", "then", "elif", "else", "fi", "}"].contains(&next) || next.starts_with(')') {
                self.depth -= 1;
                return Ok(script);
            }
            let mut alternatives = vec![vec![self.command()?]];
            while self.eat_after_spaces("|") {
                match self.eat("|") {
                    true => alternatives.push(vec![self.command()?]),
                    false => alternatives.last_mut().expect("there is one").push(self.command()?),
                }
            }
            script.push(alternatives);
        }
    }

    fn command(&mut self) -> Parsed<Command> {
        if self.eat_after_spaces("if ") {
            return self.branches();
        }
        if let Some((name, body)) = self.rest.split_once("(){")
            && name.chars().all(is_in_name)
        {
            self.rest = body;
            let body = self.script()?;
            return self.expect("}").map(|()| Command::Function(name.to_owned(), body));
        }
        let (mut words, mut redirections) = (Vec::new(), Vec::new());
        loop {
            let known = ["> /dev/null", ">/dev/null", "2>&1"];
            if let Some(redirection) = known.into_iter().find(|it| self.eat_after_spaces(it)) {
                redirections.push(redirection);
                continue;
            }
            match self.word()? {
                word if !word.is_empty() => words.push(word),
                _ if words.is_empty() => return self.give_up(),
                _ => return Ok(Command::Simple { words, redirections }),
            }
        }
    }

    fn branches(&mut self) -> Parsed<Command> {
        let mut branches = Vec::new();
        while branches.is_empty() || self.eat("elif") {
            let condition = self.script()?;
            self.expect("then")?;
            branches.push((condition, self.script()?));
        }
        if self.eat("else") {
            branches.push((Script::new(), self.script()?));
        }
        self.expect("fi").map(|()| Command::If(branches))
    }

    fn word(&mut self) -> Parsed<Word> {
        let (mut word, mut in_quotes) = (Word::new(), false);
        let text = |text: &str| Part::Text(text.to_owned());
        loop {
            let (part, is_quoted) = match self.rest.chars().next() {
                None if !in_quotes => return Ok(word),
                Some(' ' | '\n' | ';' | '|' | ')') if !in_quotes => return Ok(word),
                Some('&' | '<' | '>' | '(' | '*' | '?') if !in_quotes => return self.give_up(),
                None | Some('`') => return self.give_up(),
                Some('"') => {
                    in_quotes ^= self.eat("\"");
                    (text(""), true)
                }
                Some('\'') if !in_quotes => {
                    self.eat("'");
                    let quoted = self.take_while(|c| c != '\'');
                    self.expect("'")?;
                    (text(quoted), true)
                }
                Some('$') => (self.expansion()?, in_quotes),
                Some(c) => {
                    self.rest = &self.rest[c.len_utf8()..];
                    let is_special = |next: &char| !in_quotes || "$`\"\\".contains(*next);
                    let escaped = self.rest.chars().next().filter(|it| c == '\\' && is_special(it));
                    self.rest = &self.rest[escaped.map_or(0, char::len_utf8)..];
                    (Part::Text(escaped.unwrap_or(c).into()), in_quotes || escaped.is_some())
                }
            };
            word.push(Piece { part, is_quoted });
        }
    }

    fn expansion(&mut self) -> Parsed<Part> {
        if self.eat("$(") {
            let script = self.script()?;
            return self.expect(")").map(|()| Part::Output(script));
        }
        let is_braced = self.eat("${") || !self.eat("$");
        let name = if self.eat("@") { "@" } else { self.take_while(is_in_name) };
        let fallback = if is_braced && self.eat(":-") { self.take_while(|c| c != '}') } else { "" };
        if name.is_empty() || (is_braced && !self.eat("}")) {
            return self.give_up();
        }
        Ok(Part::Variable { name: name.to_owned(), fallback: fallback.to_owned() })
    }
}
