//! Looks for separating sets among a pair's current neighbours.

use rayon::prelude::*;

use super::separation::{Tester, Verdict};
use super::subsets::{Subsets, binomial};
use crate::bits::Samples;
use crate::count::{Cut, GTest};
use crate::{Control, Result};

/// A neighbour, and the weakest G of the edge to it.
type Link = (u32, f64);

/// Tries sets of one size on every remaining edge. Neighbours are frozen meanwhile, so the order
/// of the edges does not matter.
pub(super) fn try_neighbours(
    samples: &Samples,
    test: &GTest,
    cut: Cut,
    verdicts: &mut [Verdict],
    size: usize,
    control: &Control,
) -> Result<()> {
    let mut edges: Vec<&mut Verdict> = verdicts.iter_mut().filter(|v| v.is_edge()).collect();
    let most_sets = sets_per_edge(samples, edges.len());
    let links = strongest_links(samples.variables(), &edges, most_sets / 2, control)?;
    control.begin("testing pairs", edges.len() as u64);
    edges.par_chunks_mut(16).try_for_each(|edges| {
        let mut tester = Tester::new(samples, test, cut);
        let mut pool = Vec::new();
        for verdict in &mut *edges {
            let [i, j] = verdict.pair.edge;
            merge_links(&links[i as usize], &links[j as usize], &mut pool);
            pool.retain(|&(k, _)| k != i && k != j);
            if size > 1 && binomial(pool.len(), size) > most_sets as f64 {
                // Not every set will be tried, so it pays to see what each variable explains.
                for (k, promise) in &mut pool {
                    control.check()?;
                    *promise = -tester.statistic(&verdict.pair, [*k].into_iter());
                }
            }
            pool.sort_by(|a, b| b.1.total_cmp(&a.1));
            let mut subsets = Subsets::new(pool.len(), size);
            for _ in 0..most_sets {
                control.check()?;
                let Some(set) = subsets.advance() else { break };
                if tester.try_set(verdict, set.iter().map(|&position| pool[position].0)) {
                    break;
                }
            }
        }
        control.advance(edges.len() as u64)
    })
}

/// Sparse graphs get all their sets tried. On dense ones the most promising are, so that the time
/// grows with the number of edges and not with a power of the degree.
fn sets_per_edge(samples: &Samples, edges: usize) -> usize {
    let affordable = (1 << 37) / samples.total().max(1 << 13) as usize;
    (affordable.max(1024 * samples.variables()) / edges.max(1)).clamp(32, 4096)
}

/// Each variable's `most` strongest links, ordered by neighbour.
fn strongest_links(
    n: usize,
    edges: &[&mut Verdict],
    most: usize,
    control: &Control,
) -> Result<Vec<Vec<Link>>> {
    let trim = |links: &mut Vec<Link>| {
        if links.len() > most {
            links.select_nth_unstable_by(most, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
            links.truncate(most);
        }
    };
    let mut all = vec![Vec::new(); n];
    for verdict in edges {
        control.check()?;
        let [i, j] = verdict.pair.edge;
        for (links, neighbour) in [(i as usize, j), (j as usize, i)] {
            all[links].push((neighbour, verdict.weakest));
            if all[links].len() >= 2 * most {
                trim(&mut all[links]);
            }
        }
    }
    for links in &mut all {
        trim(links);
        links.sort_unstable_by_key(|link| link.0);
    }
    Ok(all)
}

/// The neighbours of either end. One that both share gets the product of its two statistics.
fn merge_links(first: &[Link], second: &[Link], pool: &mut Vec<Link>) {
    pool.clear();
    let mut second = second.iter().copied().peekable();
    for &(k, strength) in first {
        pool.extend(std::iter::from_fn(|| second.next_if(|link| link.0 < k)));
        pool.push((k, strength * second.next_if(|link| link.0 == k).map_or(1.0, |link| link.1)));
    }
    pool.extend(second);
}
