//! Effects with 95% intervals, from runs with a skill and without it.
//!
//! Amounts are compared as logarithms: one task costs a hundred times another, and a skill saves a
//! share of each rather than a sum.

use reflex_schema::{Effect, EffectVerdict, Estimate, Metric, Sample};

/// On each side. Below this no interval is given.
pub const LEAST_RUNS: usize = 10;
/// The normal distribution's 97.5% point.
const Z: f64 = 1.959_963_985;
const METRICS: [Metric; 5] =
    [Metric::Success, Metric::Tokens, Metric::Turns, Metric::Time, Metric::Cost];

#[derive(Clone, Copy)]
pub struct Run {
    pub succeeded: bool,
    pub tokens: f64,
    pub turns: f64,
    pub duration_ms: f64,
    pub nano_usd: Option<f64>,
}

impl Run {
    /// 0 or 1 for success, and otherwise a logarithm.
    fn value(&self, metric: Metric) -> Option<f64> {
        let amount = match metric {
            Metric::Success => return Some(self.succeeded.into()),
            Metric::Tokens => self.tokens,
            Metric::Turns => self.turns,
            Metric::Time => self.duration_ms,
            Metric::Cost => self.nano_usd? / 1e9,
        };
        (amount > 0.0).then(|| amount.ln())
    }
}

/// Each pair is the same task with the skill, then without it.
pub fn paired(pairs: &[(Run, Run)]) -> Vec<Effect> {
    let of_metric = |metric| {
        let both = |(with, without): &(Run, Run)| with.value(metric).zip(without.value(metric));
        let (with, without): (Vec<_>, Vec<_>) = pairs.iter().filter_map(both).unzip();
        let differences: Vec<_> = with.iter().zip(&without).map(|(a, b)| a - b).collect();
        effect(metric, &with, &without, || match metric {
            Metric::Success => bonett_price(&differences),
            _ => student(&differences),
        })
    };
    METRICS.map(of_metric).into()
}

/// Chance decided which runs had the skill.
pub fn independent(with: &[Run], without: &[Run]) -> Vec<Effect> {
    let of_metric = |metric| {
        let values = |runs: &[Run]| Vec::from_iter(runs.iter().filter_map(|it| it.value(metric)));
        let (with, without) = (values(with), values(without));
        effect(metric, &with, &without, || match metric {
            Metric::Success => agresti_caffo(&with, &without),
            _ => welch(&with, &without),
        })
    };
    METRICS.map(of_metric).into()
}

/// `interval` gives the centre and the half-width of the difference of means.
fn effect(
    metric: Metric,
    with: &[f64],
    without: &[f64],
    interval: impl FnOnce() -> (f64, f64),
) -> Effect {
    let is_share = metric == Metric::Success;
    let sample = |values: &[f64]| Sample {
        runs: values.len() as u32,
        typical: (!values.is_empty())
            .then(|| if is_share { mean(values) } else { mean(values).exp() }),
    };
    let change = (with.len().min(without.len()) >= LEAST_RUNS).then(|| {
        let (centre, margin) = interval();
        let shown = |it: f64| if is_share { it.clamp(-1.0, 1.0) } else { it.exp_m1() };
        let value = shown(mean(with) - mean(without));
        Estimate { value, low: shown(centre - margin), high: shown(centre + margin) }
    });
    // Equal values can differ by a rounding error, and then have an interval that is as narrow.
    const ROUNDING: f64 = 1e-9;
    let verdict = match change {
        None => EffectVerdict::NotEnoughData,
        Some(it) if it.low <= ROUNDING && it.high >= -ROUNDING => EffectVerdict::Unclear,
        Some(it) if (it.low > 0.0) == is_share => EffectVerdict::Better,
        Some(_) => EffectVerdict::Worse,
    };
    Effect { metric, with: sample(with), without: sample(without), change, verdict }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn variance_of_mean(values: &[f64]) -> f64 {
    let (centre, count) = (mean(values), values.len() as f64);
    values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / (count - 1.0) / count
}

fn student(differences: &[f64]) -> (f64, f64) {
    let freedom = differences.len() as f64 - 1.0;
    (mean(differences), t_point(freedom) * variance_of_mean(differences).sqrt())
}

fn welch(with: &[f64], without: &[f64]) -> (f64, f64) {
    let [a, b] = [with, without].map(variance_of_mean);
    let [m, n] = [with, without].map(|values| values.len() as f64 - 1.0);
    // With no variance at all the quotient is no number, and `max` passes over it.
    let freedom = ((a + b).powi(2) / (a * a / m + b * b / n)).max(m.min(n));
    (mean(with) - mean(without), t_point(freedom) * (a + b).sqrt())
}

/// Wald's interval, after adding one success and one failure to each side.
fn agresti_caffo(with: &[f64], without: &[f64]) -> (f64, f64) {
    let [(p, a), (q, b)] = [with, without].map(|values| {
        let count = values.len() as f64 + 2.0;
        let share = (values.iter().sum::<f64>() + 1.0) / count;
        (share, share * (1.0 - share) / count)
    });
    (p - q, Z * (a + b).sqrt())
}

/// Wald's interval for pairs, after adding one pair that each side won.
fn bonett_price(differences: &[f64]) -> (f64, f64) {
    let count = differences.len() as f64 + 2.0;
    let [won, lost] = [1.0, -1.0].map(|sign| {
        (differences.iter().filter(|&&difference| difference * sign > 0.0).count() as f64 + 1.0)
            / count
    });
    (won - lost, Z * ((won + lost - (won - lost).powi(2)) / count).sqrt())
}

/// Student's 97.5% point, by Fisher's expansion. From 9 degrees of freedom it is within 0.001.
fn t_point(freedom: f64) -> f64 {
    let terms = [
        (Z.powi(3) + Z) / 4.0,
        (5.0 * Z.powi(5) + 16.0 * Z.powi(3) + 3.0 * Z) / 96.0,
        (3.0 * Z.powi(7) + 19.0 * Z.powi(5) + 17.0 * Z.powi(3) - 15.0 * Z) / 384.0,
    ];
    Z + terms.iter().rev().fold(0.0, |sum, term| (sum + term) / freedom)
}

#[cfg(test)]
mod tests {
    use super::*;

    const EXPERIMENTS: usize = 2000;

    /// Tasks of very different size and difficulty, and an agent that varies from run to run.
    struct Team {
        random: fastrand::Rng,
        /// What the skill multiplies each amount by, and adds to the chance of success.
        factor: f64,
        gain: f64,
    }

    impl Team {
        fn new(factor: f64, gain: f64) -> Self {
            Self { random: fastrand::Rng::with_seed(1), factor, gain }
        }

        fn normal(&mut self) -> f64 {
            let (radius, turn) = (1.0 - self.random.f64(), self.random.f64());
            (-2.0 * radius.ln()).sqrt() * (turn * std::f64::consts::TAU).cos()
        }

        fn pair(&mut self) -> (Run, Run) {
            let (size, chance) = (self.normal().exp(), 0.4 + 0.35 * self.random.f64());
            let (factor, gain) = (self.factor, self.gain);
            let mut run = |factor: f64, gain: f64| {
                let amount = size * factor * (0.3 * self.normal()).exp();
                // Now and then a run goes astray, so that even the logarithms are skewed.
                let amount = amount * if self.random.f64() < 0.05 { 4.0 } else { 1.0 };
                Run {
                    succeeded: self.random.f64() < chance + gain,
                    tokens: 2e5 * amount,
                    turns: (40.0 * amount).round().max(1.0),
                    duration_ms: 3e5 * amount,
                    nano_usd: Some(1e9 * amount),
                }
            };
            (run(factor, gain), run(1.0, 0.0))
        }

        fn replays(&mut self, pairs: usize) -> Vec<Effect> {
            paired(&Vec::from_iter((0..pairs).map(|_| self.pair())))
        }

        /// Four times as many runs have the skill.
        fn hold_out(&mut self, held_out: usize) -> Vec<Effect> {
            let with: Vec<_> = (0..4 * held_out).map(|_| self.pair().0).collect();
            independent(&with, &Vec::from_iter((0..held_out).map(|_| self.pair().1)))
        }

        fn truth(&self, metric: Metric) -> f64 {
            if metric == Metric::Success { self.gain } else { self.factor - 1.0 }
        }
    }

    type Design = fn(&mut Team, usize) -> Vec<Effect>;
    const DESIGNS: [Design; 2] = [Team::replays, Team::hold_out];

    /// For each metric, the share of experiments of which `holds` is true.
    fn shares(
        team: &mut Team,
        design: Design,
        size: usize,
        holds: fn(&Team, &Effect) -> bool,
    ) -> [f64; 5] {
        let mut shares = [0.0; 5];
        for _ in 0..EXPERIMENTS {
            for (share, effect) in shares.iter_mut().zip(design(team, size)) {
                *share += f64::from(holds(team, &effect)) / EXPERIMENTS as f64;
            }
        }
        shares
    }

    #[test]
    fn a_known_effect_is_recovered() {
        for (factor, gain, verdict) in
            [(0.7, 0.2, EffectVerdict::Better), (1.3, -0.2, EffectVerdict::Worse)]
        {
            for design in DESIGNS {
                let mut team = Team::new(factor, gain);
                for effect in design(&mut team, 5000) {
                    let error = effect.change.unwrap().value - team.truth(effect.metric);
                    assert!(effect.verdict == verdict && error.abs() < 0.05, "{effect:?}");
                }
            }
        }
    }

    #[test]
    fn noise_passes_for_an_effect_once_in_twenty() {
        for design in DESIGNS {
            let is_found = |_: &Team, it: &Effect| it.verdict != EffectVerdict::Unclear;
            let shares = shares(&mut Team::new(1.0, 0.0), design, 30, is_found);
            assert!(shares.iter().all(|&share| share < 0.065), "{shares:?}");
        }
    }

    #[test]
    fn intervals_cover_at_their_stated_rate() {
        let covers = |team: &Team, it: &Effect| {
            let Estimate { low, high, .. } = it.change.unwrap();
            (low..=high).contains(&team.truth(it.metric))
        };
        for size in [LEAST_RUNS, 40] {
            for design in DESIGNS {
                let shares = shares(&mut Team::new(0.7, 0.2), design, size, covers);
                println!("{size} runs: {shares:.3?}");
                assert!(shares.iter().all(|share| (0.935..0.98).contains(share)), "{shares:?}");
            }
        }
    }

    #[test]
    fn too_few_runs_give_no_interval() {
        for design in DESIGNS {
            for effect in design(&mut Team::new(0.1, 0.2), LEAST_RUNS - 1) {
                assert_eq!((effect.change, effect.verdict), (None, EffectVerdict::NotEnoughData));
            }
        }
    }

    #[test]
    fn equal_runs_show_nothing_and_an_unknown_price_no_cost() {
        let run = Run { nano_usd: None, ..Team::new(1.0, 0.0).pair().0 };
        for effects in [paired(&[(run, run); 10]), independent(&[run; 47], &[run; 11])] {
            let verdicts: Vec<_> = effects.iter().map(|it| it.verdict).collect();
            assert_eq!(verdicts[..4], [EffectVerdict::Unclear; 4]);
            assert_eq!((verdicts[4], effects[4].with.runs), (EffectVerdict::NotEnoughData, 0));
        }
    }

    #[test]
    fn the_t_points_are_those_of_the_tables() {
        for (freedom, point) in [(9.0, 2.262), (20.0, 2.086), (120.0, 1.980)] {
            assert!((t_point(freedom) - point).abs() < 0.001, "{freedom}");
        }
    }
}
