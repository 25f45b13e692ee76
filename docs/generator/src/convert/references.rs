//! Converts references, following the schema so that each step gets Pulumi's name and shape.

use anyhow::{Context, Result, bail};
use hcl_edit::expr::{Expression, TraversalOperator};
use ironbridge_bridge::names::{is_flattened, property};
use ironbridge_core::Step;
use ironbridge_core::schema::Shape;
use serde_json::Value as Json;

use super::declarations::{Declaration, Scope};
use super::unsupported;
use super::values::{only_argument, quoted};
use crate::Role;

impl<'a> Scope<'a> {
    /// Looks through parentheses, `local.NAME` and `var.NAME`.
    pub fn resolve<'e>(&'e self, expression: &'e Expression) -> &'e Expression {
        match expression {
            Expression::Parenthesis(inner) => self.resolve(inner.inner()),
            _ => match self.constants.get(expression.to_string().trim()) {
                Some(constant) => self.resolve(constant),
                None => expression,
            },
        }
    }

    /// `${server.networks[0].fixedIpV4}`
    pub fn interpolation(&self, expression: &Expression) -> Result<String> {
        let (declaration, steps) = self.target(expression)?;
        let mut text = declaration.name.clone();
        let mut object = Some(declaration.schema);
        let (mut shape, mut is_bare): (Option<&Shape>, _) = (None, false);
        for step in steps {
            shape = match (step, object) {
                (Step::Attribute(name) | Step::Key(name), Some(object)) => {
                    let attribute = object.attribute(&name);
                    let attribute = attribute.with_context(|| format!("`{name}` is unknown"))?;
                    text += &format!(".{}", property(object, attribute));
                    is_bare = is_flattened(attribute);
                    Some(&attribute.shape)
                }
                (Step::Attribute(key) | Step::Key(key), None) => {
                    text += &format!("[{}]", Json::from(key));
                    shape.and_then(Shape::element)
                }
                (Step::Index(index) | Step::Member(index), _) => {
                    if !std::mem::take(&mut is_bare) {
                        text += &format!("[{index}]");
                    }
                    shape.and_then(Shape::element)
                }
            };
            object = shape.and_then(Shape::object);
        }
        Ok(format!("${{{text}}}"))
    }

    pub fn dependencies(&self, list: &Expression) -> Result<Json> {
        let dependency = |item| match self.target(item)? {
            (declaration, steps) if declaration.role == Role::Resource && steps.is_empty() => {
                Ok(format!("${{{}}}", declaration.name))
            }
            _ => bail!(unsupported(format!("{} in `depends_on`", quoted(item)))),
        };
        list.as_array().context("`depends_on` must be a list")?.iter().map(dependency).collect()
    }

    /// The declaration that a reference starts at, and its steps from there.
    fn target(&self, expression: &Expression) -> Result<(&Declaration<'a>, Vec<Step>)> {
        let refusal = || unsupported(quoted(expression));
        let steps = self.steps(expression).with_context(refusal)?;
        let found = self.declarations.iter().find_map(|declaration| {
            let address = declaration.address.split('.').map(|it| Step::Attribute(it.to_owned()));
            Some((declaration, steps.strip_prefix(&*address.collect::<Vec<_>>())?.to_vec()))
        });
        found.with_context(refusal)
    }

    fn steps(&self, expression: &Expression) -> Option<Vec<Step>> {
        match self.resolve(expression) {
            Expression::Variable(name) => Some(vec![Step::Attribute(name.as_str().to_owned())]),
            Expression::Traversal(traversal) => {
                let start = self.steps(&traversal.expr)?.into_iter().map(Some);
                start.chain(traversal.operators.iter().map(|each| step(each))).collect()
            }
            Expression::FuncCall(call) => match only_argument(call)? {
                ("tolist" | "toset", list) => self.steps(list),
                ("one", list) => Some([self.steps(list)?, vec![Step::Index(0)]].concat()),
                _ => None,
            },
            _ => None,
        }
    }
}

fn step(operator: &TraversalOperator) -> Option<Step> {
    match operator {
        TraversalOperator::GetAttr(name) => Some(Step::Attribute(name.as_str().to_owned())),
        TraversalOperator::Index(Expression::String(key)) => Some(Step::Key(key.as_str().into())),
        TraversalOperator::Index(Expression::Number(index)) => {
            Some(Step::Index(index.as_u64()? as usize))
        }
        _ => None,
    }
}
