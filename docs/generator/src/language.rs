//! The languages of the site's switch.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Hcl,
    TypeScript,
    Python,
    Go,
    Java,
    CSharp,
    Yaml,
}

impl Language {
    pub const ALL: [Self; 7] =
        [Self::Hcl, Self::TypeScript, Self::Python, Self::Go, Self::Java, Self::CSharp, Self::Yaml];

    /// Its name after a code fence, in the site's markup, and to `pulumi-codegen`.
    pub fn key(self) -> &'static str {
        match self {
            Self::Hcl => "hcl",
            Self::TypeScript => "typescript",
            Self::Python => "python",
            Self::Go => "go",
            Self::Java => "java",
            Self::CSharp => "csharp",
            Self::Yaml => "yaml",
        }
    }

    pub fn is_pulumi(self) -> bool {
        self != Self::Hcl
    }
}
