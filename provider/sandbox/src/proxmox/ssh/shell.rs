//! Interprets a command line. Its programs are those in [`super::programs`]: none is the host's.

use std::collections::HashMap;

use super::{
    programs::{Input, Login, Ran},
    syntax::{Command, Part, Script, Word, is_in_name, parse},
};

/// Ends a function that calls itself, however often.
const MOST_COMMANDS: u32 = 200;

pub struct Shell<'a> {
    login: &'a Login,
    variables: HashMap<String, String>,
    functions: HashMap<String, Script>,
    arguments: Vec<String>,
    /// `set -e`.
    stops_on_failure: bool,
    commands: u32,
}

impl<'a> Shell<'a> {
    pub fn new(login: &'a Login) -> Shell<'a> {
        let (variables, functions, arguments) = Default::default();
        Shell { login, variables, functions, arguments, stops_on_failure: false, commands: 0 }
    }

    pub fn interpret(&mut self, line: &str, input: &mut Input) -> Ran {
        match parse(line) {
            Ok(script) => self.script(&script, input),
            Err(at) => Ran::not_simulated(&format!("The shell syntax at {at:?}")),
        }
    }

    fn script(&mut self, script: &Script, input: &mut Input) -> Ran {
        let mut all = Ran::default();
        for alternatives in script {
            for pipeline in alternatives {
                let mut ran = self.command(&pipeline[0], input);
                for command in &pipeline[1..] {
                    let mut piped = Input::Text(std::mem::take(&mut ran.output));
                    ran = ran.then(self.command(command, &mut piped));
                }
                all = all.then(ran);
                if all.status == 0 {
                    break;
                }
            }
            if all.status != 0 && self.stops_on_failure {
                break;
            }
        }
        all
    }

    fn command(&mut self, command: &Command, input: &mut Input) -> Ran {
        self.commands += 1;
        match command {
            _ if self.commands > MOST_COMMANDS => Ran::not_simulated("So long a script"),
            Command::Function(name, body) => {
                self.functions.insert(name.clone(), body.clone());
                Ran::default()
            }
            Command::If(branches) => {
                let chosen = branches.iter().find(|(test, _)| self.script(test, input).status == 0);
                chosen.map(|(_, branch)| self.script(branch, input)).unwrap_or_default()
            }
            Command::Simple { words, redirections } => {
                let mut ran = self.simple(words, input);
                if redirections.contains(&"2>&1") {
                    ran.output += &std::mem::take(&mut ran.errors);
                }
                if redirections.iter().any(|to| to.ends_with("/dev/null")) {
                    ran.output.clear();
                }
                ran
            }
        }
    }

    fn simple(&mut self, words: &[Word], input: &mut Input) -> Ran {
        let mut inner = Ran::default();
        if let [word] = words
            && is_assignment(word)
        {
            let assignment = self.expand(word, false, &mut inner).concat();
            self.assign(&assignment);
            return inner;
        }
        let words = Vec::from_iter(words.iter().flat_map(|it| self.expand(it, true, &mut inner)));
        let ran = match Vec::from_iter(words.iter().map(String::as_str))[..] {
            [] => Ran::default(),
            [name, ..] if self.functions.contains_key(name) => {
                let outer = std::mem::replace(&mut self.arguments, words[1..].to_vec());
                let ran = self.script(&self.functions[name].clone(), input);
                self.arguments = outer;
                ran
            }
            ["/bin/bash" | "bash" | "/bin/sh" | "sh", "-c", line] => self.interpret(line, input),
            ["set", "-e"] => {
                self.stops_on_failure = true;
                Ran::default()
            }
            ["export", assignment] => {
                self.assign(assignment);
                Ran::default()
            }
            ref words => self.login.run(words, input),
        };
        inner.then(ran)
    }

    fn assign(&mut self, assignment: &str) {
        let (name, value) = assignment.split_once('=').unwrap_or_default();
        self.variables.insert(name.to_owned(), value.to_owned());
    }

    /// The arguments that a word stands for. What `$(...)` ends with is added to `inner`.
    fn expand(&mut self, word: &Word, splits: bool, inner: &mut Ran) -> Vec<String> {
        let mut fields: Vec<Option<String>> = vec![None];
        for piece in word {
            let text = match &piece.part {
                Part::Text(text) => text.clone(),
                Part::Variable { name, .. } if name == "@" => return self.arguments.clone(),
                Part::Variable { name, fallback } => {
                    let value = self.variables.get(name).filter(|value| !value.is_empty());
                    value.unwrap_or(fallback).clone()
                }
                Part::Output(script) => {
                    let mut ran = self.script(script, &mut Input::Text(String::new()));
                    let output = std::mem::take(&mut ran.output);
                    *inner = std::mem::take(inner).then(ran);
                    output.trim_end_matches('\n').to_owned()
                }
            };
            let is_gap = |c: char| splits && !piece.is_quoted && c.is_whitespace();
            for (position, part) in text.split(is_gap).enumerate() {
                fields.extend((position > 0).then_some(None));
                if piece.is_quoted || !part.is_empty() {
                    fields.last_mut().expect("there is one").get_or_insert_default().push_str(part);
                }
            }
        }
        fields.into_iter().flatten().collect()
    }
}

fn is_assignment(word: &Word) -> bool {
    let plain = word.iter().map_while(|piece| match &piece.part {
        Part::Text(text) if !piece.is_quoted => Some(text.as_str()),
        _ => None,
    });
    String::from_iter(plain).split_once('=').is_some_and(|(name, _)| name.chars().all(is_in_name))
}
