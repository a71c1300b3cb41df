//! Means over runs, and their 95% intervals by Student's t.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// An estimate from independent runs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mean {
    pub value: f64,
    /// The square of its standard error, and the degrees of freedom of that. One run has neither.
    error: Option<(f64, f64)>,
}

impl Mean {
    /// Each run counts the same.
    pub fn of(values: impl Iterator<Item = f64> + Clone) -> Self {
        Self::of_ratios(values.map(|value| (value, 1.0)))
    }

    /// The sum of the runs' amounts over the sum of their sizes. With equal sizes, that is the mean of the ratios.
    pub fn of_ratios(runs: impl Iterator<Item = (f64, f64)> + Clone) -> Self {
        let add = |(count, amounts, sizes), (amount, size)| (count + 1.0, amounts + amount, sizes + size);
        let (count, amounts, sizes) = runs.clone().fold((0.0, 0.0, 0.0), add);
        let value = amounts / sizes;
        let squares: f64 = runs.map(|(amount, size)| (amount - value * size).powi(2)).sum();
        Self { value, error: (count > 1.0).then(|| (squares * count / (count - 1.0) / sizes.powi(2), count - 1.0)) }
    }

    /// The difference from an earlier one, by Welch's method: the two need not vary alike.
    pub fn minus(self, earlier: Self) -> Self {
        let error = self.error.zip(earlier.error).map(|((one, its), (other, others))| {
            (one + other, (one + other).powi(2) / (one.powi(2) / its + other.powi(2) / others))
        });
        Self { value: self.value - earlier.value, error }
    }

    /// Half the width of the interval.
    pub fn margin(self) -> Option<f64> {
        // Runs that are all the same leave Welch's degrees of freedom undefined, and need none.
        let factor = |freedom| StudentsT::new(0.0, 1.0, freedom).map_or(0.0, |student| student.inverse_cdf(0.975));
        self.error.map(|(square, freedom)| factor(freedom) * square.sqrt())
    }

    /// The ends of the interval.
    pub fn interval(self) -> Option<[f64; 2]> {
        self.margin().map(|margin| [self.value - margin, self.value + margin])
    }

    /// The same for an amount, which cannot be below zero.
    pub fn positive_interval(self) -> Option<[f64; 2]> {
        self.interval().map(|ends| ends.map(|end| end.max(0.0)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Close to normal, with a standard deviation of one.
    fn noise(random: &mut fastrand::Rng) -> f64 {
        (0..12).map(|_| random.f64()).sum::<f64>() - 6.0
    }

    /// In how many of 4,000 made-up experiments the interval has the truth. The standard error is 14.
    fn hits(truth: f64, mut experiment: impl FnMut(&mut fastrand::Rng) -> Mean) -> usize {
        let random = &mut fastrand::Rng::with_seed(1);
        (0..4000).filter_map(|_| experiment(random).interval()).filter(|it| (it[0]..it[1]).contains(&truth)).count()
    }

    fn runs(count: usize, mean: f64, deviation: f64, random: &mut fastrand::Rng) -> Mean {
        Mean::of(Vec::from_iter((0..count).map(|_| mean + deviation * noise(random))).into_iter())
    }

    #[test]
    fn the_interval_has_the_true_mean_in_19_of_20_experiments() {
        for count in [2, 3, 10] {
            let hits = hits(100.0, |random| runs(count, 100.0, 15.0, random));
            assert!((3750..3850).contains(&hits), "{hits} with {count} runs");
        }
    }

    #[test]
    fn so_has_that_of_a_difference_between_unlike_sides() {
        let hits = hits(30.0, |random| runs(5, 130.0, 20.0, random).minus(runs(8, 100.0, 5.0, random)));
        assert!((3750..3850).contains(&hits), "{hits}");
    }

    #[test]
    fn one_run_has_no_interval_and_equal_runs_have_an_empty_one() {
        let [one, equal] = [&[5.0][..], &[5.0; 3]].map(|values| Mean::of(values.iter().copied()));
        assert_eq!((one.value, one.interval(), equal.minus(one).interval()), (5.0, None, None));
        assert_eq!((equal.interval(), equal.minus(equal).interval()), (Some([5.0; 2]), Some([0.0; 2])));
    }
}
